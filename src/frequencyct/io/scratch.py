"""Scratch files, for data that are stored in one order and needed in another.

They have no name, so they vanish however the process ends.
"""

import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

import numpy as np

log = logging.getLogger(__name__)

BUFFER_BYTES = 2**24
"""This much is read at a time, and data that are no larger stay in memory."""
_FOLDER: ContextVar[Path | None] = ContextVar("scratch folder", default=None)


@contextmanager
def scratch_in(folder: Path) -> Iterator[None]:
    """Put scratch files in this folder, unless the user has chosen one with TMPDIR."""
    token = _FOLDER.set(None if os.environ.get("TMPDIR") else folder)
    try:
        yield
    finally:
        _FOLDER.reset(token)


def scratch_file(owner: object, size: int) -> IO[bytes]:
    """Return a file with room for this many bytes, which lasts as long as its owner."""
    folder = _FOLDER.get() or Path(tempfile.gettempdir())
    file = tempfile.SpooledTemporaryFile(BUFFER_BYTES, dir=str(folder))  # noqa: SIM115
    weakref.finalize(owner, file.close)
    if size > BUFFER_BYTES:
        if size > (free := shutil.disk_usage(folder).free):
            raise NoRoom(
                f"this needs {size / 1e6:,.0f} MB of scratch space in {folder}, which has "
                f"{free / 1e6:,.0f} MB free; set TMPDIR to a folder with more"
            )
        log.info("using %s MB of scratch space in %s", f"{size / 1e6:,.0f}", folder)
        file.rollover()
    return file


class NoRoom(OSError):
    """The scratch folder's disk is too small."""


class RowStore:
    """Frames (frame, row, column), which are written in order and read back a row at a time."""

    def __init__(self, shape: tuple[int, int, int], dtype: np.dtype) -> None:
        self._frames, rows, self._columns = shape
        self._dtype, self._line_bytes = dtype, self._columns * dtype.itemsize
        self._file = scratch_file(self, self._frames * rows * self._line_bytes)

    @classmethod
    def of(cls, frames: Iterable[np.ndarray], shape: tuple[int, int, int]) -> "RowStore":
        """Store a stream of whole frames, as float32."""
        store = cls(shape, np.dtype(np.float32))
        group = np.empty((max(BUFFER_BYTES // (4 * shape[1] * shape[2]), 1), *shape[1:]), "f")
        for index, frame in enumerate(frames):
            with np.errstate(over="ignore"):
                group[place := index % len(group)] = frame
            if place + 1 == len(group) or index + 1 == shape[0]:
                for row in range(shape[1]):
                    store.write(row, index - place, group[: place + 1, row])
        return store

    def write(self, row: int, first_frame: int, values: np.ndarray) -> None:
        """Write one row of some consecutive frames, given as (frame, column)."""
        self._file.seek((row * self._frames + first_frame) * self._line_bytes)
        self._file.write(values.astype(self._dtype, copy=False).tobytes())

    def read(self, row: int, frames: range | None = None) -> np.ndarray:
        """Return one row of some consecutive frames, and by default of all."""
        frames = frames or range(self._frames)
        self._file.seek((row * self._frames + frames.start) * self._line_bytes)
        content = self._file.read(len(frames) * self._line_bytes)
        return np.frombuffer(content, self._dtype).reshape(-1, self._columns)
