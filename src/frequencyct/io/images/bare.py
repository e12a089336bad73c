"""Images that are stored as a bare array: our own image files, and NumPy's."""

import math
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from frequencyct.io.errors import format_errors
from frequencyct.io.images.volume import Volume
from frequencyct.scan import InputError


def holds_bare_images(path: Path) -> bool:
    """Return whether this is a `.npy` file, or an HDF5 file with `/image` and no `/sinogram`."""
    with format_errors(path, "HDF5"):
        if not (path.is_file() and h5py.is_hdf5(path)):
            return path.is_file() and path.suffix.lower() == ".npy"
        with h5py.File(path, "r") as file:
            return isinstance(file.get("image"), h5py.Dataset) and "sinogram" not in file


class BareVolume(Volume):
    """An array (row, column), (slice, row, column) or (phase, slice, row, column)."""

    def __init__(self, path: Path) -> None:
        with format_errors(path, "an array of images"):
            if h5py.is_hdf5(path):
                with h5py.File(path, "r") as file:
                    stack = file["image"]
                    shape, dtype, spacing = stack.shape, stack.dtype, stack.attrs.get("spacing_mm")
            else:
                stack = np.load(path, mmap_mode="r")
                shape, dtype, spacing = stack.shape, stack.dtype, None
            down, across = (1.0, 1.0) if spacing is None else map(float, spacing)
        if not 2 <= len(shape) <= 4 or dtype.kind not in "iuf":
            raise InputError(f"{path}: an array of {dtype} with the shape {shape} holds no images")
        self._leading, self.phases = shape[:-2], math.prod(shape[:-3])
        self.has_spacing = spacing is not None
        super().__init__(path, math.prod(self._leading), shape[-2:], (down, across))

    def _read(self, index: int) -> NDArray[np.floating]:
        at = np.unravel_index(index, self._leading)
        with format_errors(self.path, "an array of images"):
            if not h5py.is_hdf5(self.path):
                return np.load(self.path, mmap_mode="r")[at]
            with h5py.File(self.path, "r") as file:
                return file["image"][at]
