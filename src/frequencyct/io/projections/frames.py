"""Measured projections, whatever their format, read a detector row at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np

from frequencyct.bars import bar
from frequencyct.io.errors import format_errors
from frequencyct.io.limits import MAX_CHANNELS, MAX_SLICES, MAX_VIEWS, check_size
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.io.scratch import BUFFER_BYTES, RowStore
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError

_PARTIAL_PASSES = 4
"""After this many passes for chosen rows, the next takes all. So the time stays linear."""


@dataclass
class Frames:
    """A stack of detector images, with axes (frame, row, channel)."""

    path: Path
    shape: tuple[int, int, int]
    load: Callable[[slice, slice], np.ndarray]
    """A function that reads some of the frames, and a range of the detector rows of each."""
    block: int = 1
    """The number of rows that can be read together at no more cost than a single row."""
    depth: int = 1
    """The same for frames."""
    dtype: np.dtype | None = None
    """The type of all the frames, where it is known. A narrow one saves scratch space."""
    _stored: dict[int, tuple[RowStore, int]] = field(default_factory=dict, repr=False)
    _passes: int = 0

    def __post_init__(self) -> None:
        frames, rows, channels = self.shape
        check_size(self.path, "views", frames, MAX_VIEWS)
        check_size(self.path, "rows", rows, MAX_SLICES)
        check_size(self.path, "channels", channels, MAX_CHANNELS)
        if 0 in self.shape:
            raise InputError(f"{self.path}: its array is empty")

    def row(self, index: int) -> Array:
        """Return one detector row of every frame, as an array (frame, channel)."""
        if self.block == 1:
            return np.array(self._read(slice(None), slice(index, index + 1))[:, 0], "f", order="C")
        if index not in self._stored:
            self.expect(range(self.shape[1]))
        store, place = self._stored[index]
        return store.read(place).astype(np.float32)

    def expect(self, rows: Iterable[int]) -> None:
        """Copy these rows to a scratch file in one pass, if the format cannot read a row alone."""
        (count, height, channels), wanted = self.shape, sorted({*rows} - self._stored.keys())
        if self.block == 1 or not wanted:
            return
        if self._passes >= _PARTIAL_PASSES:
            wanted = sorted({*range(height)} - self._stored.keys())
        self._passes += 1
        kind = np.dtype(
            self.dtype if self.dtype is not None and self.dtype.itemsize < 4 else np.float32
        )
        store = RowStore((count, len(wanted), channels), kind)
        places = {row: place for place, row in enumerate(wanted)}
        for _, together in groupby(wanted, lambda row: row // self.block):
            top, *_ = chosen = list(together)
            span = slice(top, chosen[-1] + 1)
            size = self.depth * (span.stop - top) * channels * kind.itemsize
            step = self.depth * max(BUFFER_BYTES // size, 1)
            for start in bar(range(0, count, step), "read", "block", delay=3):
                values = self._read(slice(start, start + step), span)
                for row in chosen:
                    store.write(places[row], start, values[:, row - top])
        self._stored |= {row: (store, place) for row, place in places.items()}

    def few(self, count: int) -> "Frames":
        """Return at most `count` of the frames, which are spread over all of them."""
        step = -(-self.shape[0] // count)
        chosen = range(step // 2, self.shape[0], step)

        def load(frames: slice, rows: slice) -> np.ndarray:
            some = chosen[frames]
            return self.load(slice(some.start, some.stop, some.step), rows)

        return Frames(self.path, (len(chosen), *self.shape[1:]), load, max(self.block, 256))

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

        return Frames(self.path, self.shape, load, self.block, self.depth, self.dtype)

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

    def expect(self, rows: Sequence[int]) -> None:
        """Get ready to read these detector rows."""
        for stack in filter(None, (self.data, self.flat, self.dark)):
            stack.expect(rows)
