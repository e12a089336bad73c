"""Hounsfield units and linear attenuation."""

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct.physics.geometry import Array, Mask

MU_WATER = 0.0192
"""Attenuation of water in 1/mm."""
AIR_HU = -1000.0


def to_attenuation(hu: Array, mu_water: float = MU_WATER) -> Array:
    return (mu_water * (1 + hu / 1000)).astype(np.float32)


def to_hu(attenuation: Array, mu_water: float = MU_WATER) -> Array:
    return (1000 * (attenuation / mu_water - 1)).astype(np.float32)


def object_mask(data: Array) -> Mask:
    """Mark the part of an attenuation image or a sinogram that is not air."""
    high = np.quantile(data[::4, ::4], 0.99)
    return data >= min(0.1 * high, high)


def typical_attenuation(image: Array) -> float:
    """Return the median attenuation of the object in an image, or one if the image is empty."""
    blurred = gaussian_filter(image, 2)
    return float(np.median(np.abs(blurred[object_mask(blurred)]))) or 1.0
