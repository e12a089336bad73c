"""Placing small lesions in a slice, and measuring what an image shows at their sites."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter, minimum_filter

from frequencyct.evaluation.observer import laguerre_gauss
from frequencyct.physics.geometry import Array

SOFT_TISSUE_HU = (-130.0, 200.0)
CALCIFICATION_MM, CALCIFICATION_HU = 1.4, 180.0
_SPACING, _CHANNEL_WIDTH = 3.0, 1.75  # Both are measured in lesion diameters.
_OVERSAMPLE = 8


def soft_tissue(hu: Array, margin: int) -> np.ndarray:
    """Return a mask of the pixels that have only fat, muscle and organs within `margin` pixels."""
    smooth = gaussian_filter(hu, 1.0)
    soft = (smooth > SOFT_TISSUE_HU[0]) & (smooth < SOFT_TISSUE_HU[1])
    return minimum_filter(soft, 2 * margin + 1, mode="constant")


def disc_tile(side: int, diameter: float) -> np.ndarray:
    """Return a square with a disc of unit contrast at its centre. Both sizes are in pixels."""
    fine = side * _OVERSAMPLE
    offsets = (np.arange(fine) - (fine - 1) / 2) / _OVERSAMPLE
    disc = np.hypot(offsets[:, None], offsets) <= diameter / 2
    return disc.reshape(side, _OVERSAMPLE, side, _OVERSAMPLE).mean((1, 3))


@dataclass(frozen=True)
class Sites:
    """A grid of lesion sites in soft tissue. Each of two layouts fills alternate sites."""

    reference: Array
    pixel_mm: float
    diameter_mm: float
    disc_mm: float | None = None
    """The diameter of what is drawn at the sites, if it is not that of the lesions they suit."""

    @cached_property
    def _diameter(self) -> float:
        return self.diameter_mm / self.pixel_mm

    @cached_property
    def _side(self) -> int:
        return 2 * math.ceil(_SPACING * self._diameter / 2) + 1

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the tiles whose centres are in soft tissue."""
        whole = len(self.reference) // self._side * self._side
        centres = slice(self._side // 2, whole, self._side)
        rows, columns = np.nonzero(
            soft_tissue(self.reference, math.ceil(0.75 * self._diameter))[centres, centres]
        )
        return rows, columns

    @cached_property
    def layout(self) -> np.ndarray:
        """For each site, the layout, 0 or 1, that has a lesion there."""
        return np.add(*self._grid) % 2

    @cached_property
    def shape(self) -> np.ndarray:
        """A tile with a disc of unit contrast at its centre."""
        return disc_tile(self._side, (self.disc_mm or self.diameter_mm) / self.pixel_mm)

    def draw(self, layout: int) -> Array:
        """Return an image of the lesions in this layout, at unit contrast."""
        tiles = np.zeros([len(self.reference) // self._side + 1] * 2)
        tiles[self._grid] = self.layout == layout
        side = len(self.reference)
        return np.kron(tiles, self.shape)[:side, :side].astype(np.float32)

    def _cut(self, images: Array) -> np.ndarray:
        """Cut images (..., row, column) into one patch per site: (site, ..., row, column)."""
        tiles = np.lib.stride_tricks.sliding_window_view(images, self.shape.shape, (-2, -1))
        rows, columns = (self._side * index for index in self._grid)
        return np.moveaxis(tiles[..., rows, columns, :, :], -3, 0)

    def filled(self, image: Array, layout: int) -> np.ndarray:
        """Return the patches (site, row, column) that a layout fills, less the anatomy."""
        return self._cut(image - self.reference)[self.layout == layout]

    def present_and_absent(self, images: Array) -> tuple[np.ndarray, np.ndarray]:
        """Return each site's patches with its lesion and without, after subtracting the anatomy.

        `images` has axes (layout, draw, row, column). Both results have axes (site, draw, row,
        column).
        """
        patches, each = self._cut(images - self.reference), np.arange(len(self.layout))
        return patches[each, self.layout], patches[each, 1 - self.layout]

    def contrast(self, patches: np.ndarray) -> np.ndarray:
        """Return each patch's contrast, which is the multiple of the disc that fits it best."""
        return np.tensordot(patches, self.shape) / np.sum(self.shape**2)

    def channels(self, patches: np.ndarray) -> np.ndarray:
        bank = laguerre_gauss(self._side, _CHANNEL_WIDTH * self._diameter)
        return np.einsum("...rc,krc->...k", patches, bank)
