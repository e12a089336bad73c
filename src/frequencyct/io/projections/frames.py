"""Measured projections, whatever their format, read a detector row at a time."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from frequencyct.io.limits import MAX_CHANNELS, MAX_SLICES, MAX_VIEWS, check_size
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError

_BLOCK_BYTES = 2**28
_UNREACHABLE = (errno.ENOENT, errno.EACCES, errno.ESTALE, errno.EIO)


@contextmanager
def format_errors(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _UNREACHABLE:
            raise InputError(f"{path}: {os.strerror(error.errno)}") from None
        raise InputError(
            f"{path}: not readable as {kind}; truncated or damaged? ({error})"
        ) from None


@dataclass
class Frames:
    """A stack of detector images, with axes (frame, row, channel)."""

    path: Path
    shape: tuple[int, int, int]
    load: Callable[[slice], np.ndarray]
    """A function that reads a range of detector rows from every frame."""
    block: int = 1
    """The number of rows that can be read together at no more cost than a single row."""
    _held: dict[int, np.ndarray] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        frames, rows, channels = self.shape
        check_size(self.path, "views", frames, MAX_VIEWS)
        check_size(self.path, "rows", rows, MAX_SLICES)
        check_size(self.path, "channels", channels, MAX_CHANNELS)
        if 0 in self.shape:
            raise InputError(f"{self.path}: its array is empty")
        self.block = max(min(self.block, _BLOCK_BYTES // (4 * frames * channels)), 1)

    def row(self, index: int) -> Array:
        """Return one detector row of every frame, as an array (frame, channel)."""
        first = index - index % self.block
        if first not in self._held:
            self._held.clear()
            with format_errors(self.path, "projections"):
                self._held[first] = self.load(slice(first, first + self.block))
        values = self._held[first][:, index - first]
        if values.dtype.kind not in "iuf":
            raise InputError(f"{self.path}: its array does not hold real numbers")
        if not np.isfinite(values).all():
            raise InputError(f"{self.path}: row {index} holds NaN or infinite values")
        return np.array(values, np.float32, order="C")


@dataclass
class Projections:
    data: Frames
    setup: Setup
    flat: Frames | None = None
    dark: Frames | None = None
