"""Measured projections, whatever their format, read a detector row at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from frequencyct.io.limits import MAX_CHANNELS, MAX_SLICES, MAX_VIEWS, check_size
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError

_BLOCK_BYTES = 2**28


@contextmanager
def format_errors(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: not readable as {kind}; truncated or damaged? ({error})"
        ) from None


def hdf5_reader(node: h5py.Dataset) -> Callable[[Any], np.ndarray]:
    """Indexes a data set, and keeps its file open and locked only while it does."""
    home, name = Path(node.file.filename).absolute(), node.name

    def read(at: Any) -> np.ndarray:
        with h5py.File(home, "r") as file:
            return file[name][at]

    return read


@dataclass
class Frames:
    """Detector images (frame, row, channel)."""

    path: Path
    shape: tuple[int, int, int]
    load: Callable[[slice], np.ndarray]
    """Some rows of all frames."""
    block: int = 1
    """Rows that cost no more to read together than one does."""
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
        """(frame, channel)."""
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
