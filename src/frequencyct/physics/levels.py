"""Telling whether images are in HU, and finding a scale like HU for those that are not.

The methods need to know only roughly where air lies, and how far above it the object does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from frequencyct.physics.embedding import BELOW_AIR_HU, from_border
from frequencyct.physics.geometry import Array, Mask
from frequencyct.physics.units import AIR_HU

_FAT_HU = -100
"""A CT volume in HU normally holds values below this; a normalised or shifted volume does not."""
_DENSE_HU = 700  # Where most of an object lies above this and no air shows, it is not tissue.
_SOLID = 0.25  # What lies this far from air towards the dense material is not air.
_LEAST_SPAN = 6.0  # Air and water lie at least this many of the noise's deviations apart.


class Scale(NamedTuple):
    """A linear map between stored values and HU, or values that stand in for HU."""

    water: float = 0.0
    """The stored value that maps to zero."""
    step: float = 1.0
    """The stored difference that maps to one HU."""

    def to_hu(self, stored: np.ndarray) -> Array:
        return ((stored.astype(float) - self.water) / self.step).astype(np.float32)

    def to_stored(self, hu: Array) -> Array:
        return (hu.astype(float) * self.step + self.water).astype(np.float32)


HU = Scale()


def constant_surround(image: Array) -> Mask:
    """Mark the regions of one value that reach a slice's edge, such as those outside its circle."""
    finite = np.nan_to_num(image)
    flat = from_border(ndimage.morphological_gradient(finite, 5) == 0)
    return ndimage.binary_propagation(flat, mask=np.isin(finite, np.unique(finite[flat])))


def find_scale(images: Sequence[Array], may_be_hu: bool = True) -> Scale:
    """Return the scale of a volume, given a few of its slices. They may hold NaN.

    Air is the lowest level that shows, even if only at the rim of a mask. A level that is too high
    would pass a material for air, and its texture for noise. Water is the median of the rest.
    """
    raw, smooth, fine, rim, constants = map(
        np.concatenate, zip(*map(_samples, images), strict=True)
    )
    if not smooth.size:  # Nothing varies, so no scale is better than another.
        return HU if may_be_hu else Scale(step=2.0)
    low, high = np.quantile(smooth, [0.005, 0.995])
    middle = threshold_otsu(smooth.clip(low, high)) if high - low > 1e-6 * abs(high) else high
    dense = np.median(smooth[smooth >= min(middle, high)])
    least = min(np.min(image, initial=np.inf, where=image >= BELOW_AIR_HU) for image in images)
    if may_be_hu and _looks_like_hu(smooth, constants, float(least), dense):
        return HU
    noise = np.median(fine) / 2  # This is about right for the noise of a sharp kernel.
    air = min(np.quantile(raw, 0.001) + 2.7 * noise, np.quantile(smooth, 0.02))
    if rim.size and constants.size and np.median(rim) > air + _SOLID * (dense - air):
        air = min(air, max(constants.max(), air - (dense - air)))  # The mask hugs the object.
    water = np.median(smooth[smooth >= min(air + _SOLID * (dense - air), high)])
    span = max(water - air, _LEAST_SPAN * noise) or abs(water) or 1.0
    return Scale(float(water), float(span / -AIR_HU))


def _samples(image: Array) -> tuple[np.ndarray, ...]:
    """Return some of a slice's values, local means and fine detail, its rim, and its surround."""
    every = np.s_[:: 1 + len(image) // 256, :: 1 + image.shape[1] // 256]
    surround, finite = constant_surround(image), np.nan_to_num(image).astype(float)
    outside = surround | np.isnan(image)
    inside = ~ndimage.maximum_filter(outside, 5)[every]
    return (
        finite[every][~outside[every]],
        ndimage.uniform_filter(finite, 5)[every][inside],
        np.abs(ndimage.laplace(finite))[every][inside],
        finite[ndimage.maximum_filter(outside, 3) & ~outside],
        np.unique(image[surround & ~np.isnan(image)]),
    )


def _looks_like_hu(smooth: np.ndarray, constants: np.ndarray, least: float, water: float) -> bool:
    def share(centre: float) -> float:
        return float(np.mean(np.abs(smooth - centre) < 100))

    if share(AIR_HU) > 0.01 + 3 * share(AIR_HU - 300) or np.isin(constants, (AIR_HU, -1024)).any():
        return bool(np.mean(smooth < BELOW_AIR_HU) < 0.5)
    no_air = np.quantile(smooth, 0.005) > -500
    return bool(
        least <= _FAT_HU
        and np.mean(smooth < BELOW_AIR_HU) < 0.05
        and not (no_air and water > _DENSE_HU)
    )
