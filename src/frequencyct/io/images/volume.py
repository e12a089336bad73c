"""A stack of CT images that is read a few slices at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from frequencyct.io.limits import MAX_IMAGE_SIDE, MAX_SLICES, check_size
from frequencyct.physics.embedding import BELOW_AIR_HU, from_border
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError, Originals

FAT_HU = -100
"""A CT volume normally holds values below this; a normalised or shifted volume does not."""
_MIN_SIDE = 8
_MAX_HU = 200_000  # This is beyond any extended CT scale.


class Volume(ABC):
    """A stack of CT slices in order of position. Each slice's pixels keep their stored order."""

    def __init__(
        self, path: Path, slices: int, shape: tuple[int, int], spacing_mm: tuple[float, float]
    ) -> None:
        check_size(path, "slices", slices, MAX_SLICES)
        check_size(path, "pixels a side", max(shape), MAX_IMAGE_SIDE)
        if slices < 1 or min(shape) < _MIN_SIDE:
            raise InputError(f"{path}: {slices} slices of {shape[0]} × {shape[1]} are too small")
        if not all(0 < step < np.inf for step in spacing_mm):
            raise InputError(f"{path}: the pixel spacing is missing or not positive")
        self.path, self._slices = path, slices
        self.shape = shape
        """The shape of one slice, as (rows, columns)."""
        self.spacing_mm = spacing_mm
        """The distance between rows and the distance between columns, in mm."""
        self.pixel_mm = (spacing_mm[0] + spacing_mm[1]) / 2

    def __len__(self) -> int:
        return self._slices

    def read(self, indices: Sequence[int]) -> Array:
        """Read slices, and return them in HU as an array (slice, row, column).

        Padding keeps the value that the file gives it.

        Args:
            indices: The slices to read, counted from zero. Negative ones count from the end.
        """
        stack = np.empty((len(indices), *self.shape), np.float32)
        for place, index in enumerate(indices):
            stack[place] = hu = self._read(range(len(self))[index])
            if not np.isfinite(hu).all():
                raise InputError(f"{self.path}: slice {index} holds NaN or infinite values")
            if np.abs(hu).max() > _MAX_HU:
                raise InputError(f"{self.path}: slice {index} is far outside the range of HU")
        return stack

    def originals(self, indices: Sequence[int]) -> Originals:
        """Read slices, and mark as padding the regions of a declared value that reach the edge."""
        hu = self.read(indices)
        padding = np.zeros(hu.shape, bool)
        for place, index in enumerate(indices):
            if declared := self.padding_hu(index):
                low, high = map(np.float32, declared)
                padding[place] = from_border((hu[place] >= low) & (hu[place] <= high))
        return Originals(hu, padding)

    def padding_hu(self, index: int) -> tuple[float, float] | None:
        """Return the range of HU that the file declares to be padding in this slice, if any."""
        return None

    @abstractmethod
    def affine(self) -> NDArray[np.float64]:
        """Return the matrix from (column, row, slice) to patient coordinates in mm.

        The coordinates increase towards the patient's right, anterior and superior.
        """

    @abstractmethod
    def _read(self, index: int) -> NDArray[np.floating]: ...


def value_range(hu: Array) -> tuple[float, float]:
    """Return the lowest and highest value, ignoring padding, which says nothing about the scale."""
    measured = hu[hu >= BELOW_AIR_HU]
    return float(measured.min(initial=np.inf)), float(measured.max(initial=-np.inf))


def not_hu(path: Path, low: float, high: float) -> InputError:
    span = f"run from {low:g} to {high:g}" if low <= high else "are all far below air"
    return InputError(
        f"{path}: its values {span}, so they are not Hounsfield units (HU), in which air is -1000"
    )
