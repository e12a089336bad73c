"""Writing HDF5 files in a way that survives a full disk."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np


class _Deferring(io.FileIO):
    """A file that records a failed write instead of raising it.

    If HDF5 sees a write fail, it cannot close its file, and later crashes the process.
    """

    error: OSError | None = None

    def write(self, data: Any) -> int:
        whole = rest = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0

    def raise_error(self) -> None:
        if self.error:
            raise self.error


class NewHdf5(h5py.File):
    def __init__(self, disk: _Deferring) -> None:
        super().__init__(disk, "w")
        self._disk = disk

    def append(self, name: str, stack: np.ndarray) -> None:
        """Add slices to a data set that grows, with one chunk for each slice."""
        shape = stack.shape[1:]
        if name not in self:
            chunks = (1, *shape) if shape else True
            self.create_dataset(
                name, (0, *shape), stack.dtype, maxshape=(None, *shape), chunks=chunks
            )
        self[name].resize(len(self[name]) + len(stack), axis=0)
        self[name][-len(stack) :] = stack
        self._disk.raise_error()


@contextmanager
def new_hdf5(path: Path) -> Iterator[NewHdf5]:
    """Create an HDF5 file. A write that fails raises the system's own error."""
    with _Deferring(path, "w+") as disk:
        try:
            with NewHdf5(disk) as file:
                yield file
        finally:
            disk.raise_error()
