"""Measured projections, whatever their format, read a detector row at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from frequencyct.io.errors import format_errors
from frequencyct.io.limits import MAX_CHANNELS, MAX_SLICES, MAX_VIEWS, check_size
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError

_BLOCK_BYTES = 2**28


@dataclass
class Frames:
    """A stack of detector images, with axes (frame, row, channel)."""

    path: Path
    shape: tuple[int, int, int]
    load: Callable[[slice, slice], np.ndarray]
    """A function that reads some of the frames, and a range of the detector rows of each."""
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
            self._held[first] = self._read(slice(None), slice(first, first + self.block))
        return np.array(self._held[first][:, index - first], np.float32, order="C")

    def few(self, count: int, rows: slice) -> Array:
        """Return some rows of at most `count` frames, which are spread over all of them."""
        step = -(-self.shape[0] // count)
        return self._read(slice(step // 2, None, step), rows).astype(np.float32)

    def _read(self, frames: slice, rows: slice) -> np.ndarray:
        with format_errors(self.path, "projections"):
            values = self.load(frames, rows)
        if values.dtype.kind not in "iuf":
            raise InputError(f"{self.path}: its array does not hold real numbers")
        return values

    def flipped(self, up_down: bool, left_right: bool) -> "Frames":
        """Return these frames, mirrored."""
        height = self.shape[1]

        def load(frames: slice, rows: slice) -> np.ndarray:
            first, stop, _ = rows.indices(height)
            stored = self.load(frames, slice(height - stop, height - first) if up_down else rows)
            return stored[:, :: -1 if up_down else 1, :: -1 if left_right else 1]

        return Frames(self.path, self.shape, load, self.block)

    @staticmethod
    def join(parts: "Sequence[Frames]") -> "Frames":
        """Return the frames of several stacks as one."""
        for part in parts:
            if part.shape[1:] != parts[0].shape[1:]:
                raise InputError(f"{part.path}: its shape differs from that of {parts[0].path}")
        places = [(part, index) for part in parts for index in range(part.shape[0])]

        def load(frames: slice, rows: slice) -> np.ndarray:
            return np.concatenate([part._read(slice(i, i + 1), rows) for part, i in places[frames]])

        shape = len(places), *parts[0].shape[1:]
        return parts[0] if len(parts) == 1 else Frames(parts[0].path, shape, load, shape[1])


@dataclass
class Projections:
    data: Frames
    setup: Setup
    flat: Frames | None = None
    dark: Frames | None = None
    files: tuple[Path, ...] = ()
    """The other files that are read, such as flats."""
