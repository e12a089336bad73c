"""A stack of reconstructed slices, in any unit, that is read a few slices at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frequencyct.io.limits import MAX_IMAGE_SIDE, MAX_SLICES, check_size
from frequencyct.physics.embedding import from_border
from frequencyct.physics.geometry import Array
from frequencyct.physics.levels import HU, Scale, constant_surround, find_scale
from frequencyct.physics.placement import to_host
from frequencyct.scan import InputError, Originals, WrongType, as_array, require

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
    placed = False
    """Whether the file says how its axes lie in the patient."""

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

    def __repr__(self) -> str:
        """The path is left out, since it may name a patient."""
        size = f" of {self.pixel_mm:.3g} mm" * self.has_spacing
        phases = f", in {self.phases} phases" * (self.phases > 1)
        slices = f"{len(self)} slice{'s' * (len(self) > 1)}"
        return f"<Volume: {slices} of {self.shape[0]} × {self.shape[1]} pixels{size}{phases}>"

    def read(self, indices: Sequence[int] | slice | int | None = None) -> Array:
        """Read slices, and return them in the file's own unit as an array (slice, row, column).

        Padding keeps the value that the file gives it, which may be NaN.

        Args:
            indices: The slices to read, counted from zero, or all of them by default. Negative
                ones count from the end.
        """
        if indices is None or isinstance(indices, slice):
            indices = range(len(self))[indices or slice(None)]
        numbers = np.ravel(to_host(indices))
        if numbers.size and numbers.dtype.kind not in "iu":
            raise WrongType(f"the slices to read must be whole numbers, not {numbers.dtype}")
        indices = numbers.tolist()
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

    def steps_mm(self) -> NDArray[np.float64]:
        """Return the usual step in the patient to the next slice, row and column, as three rows."""
        stored = self.affine()[:3, 2::-1].T
        return np.r_[stored[[self.slice_axis]], np.delete(stored, self.slice_axis, 0)]

    def window(self) -> tuple[float, float] | None:
        """Return the lowest and highest value of the display window in the header, if any."""
        return None

    @abstractmethod
    def _read(self, index: int) -> NDArray[np.floating]: ...


class HeldVolume(Volume):
    """Images (row, column) or (slice, row, column) in memory."""

    def __init__(self, images: Any, pixel_mm: float, name: str = "the image") -> None:
        images = as_array(images, name)
        if images.ndim not in (2, 3) or not images.size:
            raise InputError(
                f"{name} must be (row, column) or (slice, row, column), not of shape {images.shape}"
            )
        require(pixel_mm, Real, "pixel_mm", "one number")
        if not 0 < pixel_mm < np.inf:
            raise InputError(f"the pixel size must be positive, not {pixel_mm:g} mm")
        shape = images.shape[-2], images.shape[-1]
        self._images = images.reshape(-1, *shape)
        super().__init__(Path(name), len(self._images), shape, (pixel_mm, pixel_mm))

    def _check_size(self, path: Path, slices: int, shape: tuple[int, int]) -> None:
        """An array that is already in memory has no limit."""

    def _read(self, index: int) -> NDArray[np.floating]:
        return self._images[index]
