"""A stack of reconstructed slices, in any unit, that is read a few slices at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from frequencyct.io.limits import MAX_IMAGE_SIDE, MAX_SLICES, check_size
from frequencyct.physics.embedding import from_border
from frequencyct.physics.geometry import Array
from frequencyct.physics.levels import HU, Scale, constant_surround, find_scale
from frequencyct.scan import InputError, Originals

_MIN_SIDE = 8
_MAX_HU = 200_000  # This is beyond any extended CT scale.
_MISSING_HU = np.float32(-1e9)  # This padding stands for NaN while a slice is worked on.
_SURVEYED = 12


class Volume(ABC):
    """A stack of slices in order of position. Each slice's pixels keep their stored order.

    A volume of several phases holds all the slices of the first, then those of the second.
    """

    phases = 1
    slice_axis = 0
    """The axis of a phase's stored array, in NumPy's order, along which the slices lie."""
    has_spacing = True
    """Whether the file gives its pixel size. If it does not, the size is taken to be 1 mm."""
    may_be_hu = True

    def __init__(
        self, path: Path, slices: int, shape: tuple[int, int], spacing_mm: tuple[float, float]
    ) -> None:
        self._check_size(path, slices, shape)
        if not all(0 < step < np.inf for step in spacing_mm):
            raise InputError(f"{path}: the pixel spacing is missing or not positive")
        self.path, self._slices = path, slices
        self.files: tuple[Path, ...] = (path,)
        """All the files and folders that it reads."""
        self.shape = shape
        """The shape of one slice, as (rows, columns)."""
        self.spacing_mm = spacing_mm
        """The distance between rows and the distance between columns, in mm."""
        self.pixel_mm = (spacing_mm[0] + spacing_mm[1]) / 2

    def _check_size(self, path: Path, slices: int, shape: tuple[int, int]) -> None:
        check_size(path, "slices", slices, MAX_SLICES)
        check_size(path, "pixels a side", max(shape), MAX_IMAGE_SIDE)
        if slices < 1 or min(shape) < _MIN_SIDE:
            raise InputError(f"{path}: {slices} slices of {shape[0]} × {shape[1]} are too small")

    def __len__(self) -> int:
        return self._slices

    def read(self, indices: Sequence[int]) -> Array:
        """Read slices, and return them in the file's own unit as an array (slice, row, column).

        Padding keeps the value that the file gives it, which may be NaN.

        Args:
            indices: The slices to read, counted from zero. Negative ones count from the end.
        """
        stack = np.empty((len(indices), *self.shape), np.float32)
        for place, index in enumerate(indices):
            if not -len(self) <= index < len(self):
                raise InputError(f"{self.path}: it has no slice {index}, but {len(self)} in all")
            with np.errstate(over="ignore"):
                stack[place] = self._read(index % len(self))
            if np.isinf(stack[place]).any():
                raise InputError(f"{self.path}: slice {index} holds infinite values")
        return stack

    @cached_property
    def scale(self) -> Scale:
        """The map from its values to HU, or to values that stand in for HU."""
        count = min(len(self), _SURVEYED)
        indices = [(2 * share + 1) * len(self) // (2 * count) for share in range(count)]
        return find_scale([self.read([index])[0] for index in indices], self.may_be_hu)

    @property
    def in_hu(self) -> bool:
        """Whether its values are Hounsfield units, as far as they and the header show."""
        return self.scale == HU

    def require_hu(self) -> None:
        if not self.in_hu:
            raise InputError(
                f"{self.path}: its values are not Hounsfield units (HU), in which air is -1000 and "
                "water is 0; only denoising works in any unit"
            )

    def originals(self, indices: Sequence[int]) -> Originals:
        """Read slices on the scale of HU, and mark their padding.

        That is NaN, and regions that reach the edge with a declared value. In another unit, no
        value is known to lie far below air, so any constant region at the edge is padding too.
        """
        stored = self.read(indices)
        hu, padding = self.scale.to_hu(stored), np.isnan(stored)
        for place, index in enumerate(indices):
            if declared := self.padding_values(index):
                low, high = map(np.float32, declared)
                padding[place] |= from_border((stored[place] >= low) & (stored[place] <= high))
            if not self.in_hu:
                padding[place] |= constant_surround(stored[place])
            if self.in_hu and np.abs(hu[place][~padding[place]]).max(initial=0) > _MAX_HU:
                raise InputError(f"{self.path}: slice {index} is far outside the range of HU")
        return Originals(np.where(np.isnan(stored), _MISSING_HU, hu), padding)

    def restored(self, hu: Array) -> Array:
        """Bring an image from the scale of `originals` back to the file's own."""
        return np.where(hu == _MISSING_HU, np.float32(np.nan), self.scale.to_stored(hu))

    def padding_values(self, index: int) -> tuple[float, float] | None:
        """Return the range of values that the file declares to be padding in this slice, if any."""
        return None

    def affine(self) -> NDArray[np.float64]:
        """Return the matrix from the stored axes, fastest first, to patient coordinates in mm.

        The coordinates increase towards the patient's right, anterior and superior.
        """
        return np.diag([-self.spacing_mm[1], -self.spacing_mm[0], self.pixel_mm, 1])

    @abstractmethod
    def _read(self, index: int) -> NDArray[np.floating]: ...


class HeldVolume(Volume):
    """Images (row, column) or (slice, row, column) in memory."""

    def __init__(self, images: Array, pixel_mm: float) -> None:
        if images.ndim not in (2, 3) or not images.size or images.dtype.kind not in "iuf":
            raise InputError(
                "the image must be an array of numbers, (row, column) or (slice, row, column)"
            )
        if not 0 < pixel_mm < np.inf:
            raise InputError(f"the pixel size must be positive, not {pixel_mm:g} mm")
        shape = images.shape[-2], images.shape[-1]
        self._images = images.reshape(-1, *shape)
        super().__init__(Path("the image"), len(self._images), shape, (pixel_mm, pixel_mm))

    def _check_size(self, path: Path, slices: int, shape: tuple[int, int]) -> None:
        """An array that is already in memory has no limit."""

    def _read(self, index: int) -> NDArray[np.floating]:
        return self._images[index]
