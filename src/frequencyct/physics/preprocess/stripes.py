"""Stripes: channels that read too high or too low in every view, and make rings in the image."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frequencyct.physics.geometry import Array

_MEDIAN = {
    "method": "median_filter",
    "size": 21,
    "footprint": None,
    "output": None,
    "mode": "nearest",
}
_VISIBLE = 0.0035  # In a line integral: a little more than ten good flats leave.
_OVER_CHANCE = 1.5  # Stripes stand this far above what noise and the object leave in the mean view.
_SECTORS = 8


def _deviation(values: Array) -> float:
    """Estimate a standard deviation from the median size, which a few edges do not sway."""
    return float(1.48 * np.median(np.abs(values)))


def has_stripes(sinogram: Array) -> bool:
    """Return whether a slice's mean view is rougher than good flats and chance allow.

    Noise and the object's fine detail differ from one sector of the scan to the next, and stripes
    do not. So the scatter between the sectors shows what those two leave in the mean.
    """
    views, channels = sinogram.shape
    if channels < 32 or views < _SECTORS:
        return False
    width = 15 if channels > 200 else 9
    parabola = np.linalg.pinv(np.vander(np.arange(width) - width // 2, 3))[-1]
    profiles = np.array([sector.mean(0) for sector in np.array_split(sinogram, _SECTORS)])
    smooth = sliding_window_view(profiles, width, 1) @ parabola
    rough = profiles[:, width // 2 : -(width // 2)] - smooth
    chance = float(np.median(rough.std(0, ddof=1))) / _SECTORS**0.5
    return _deviation(rough.mean(0)) > max(_VISIBLE, _OVER_CHANCE * chance)


def without_stripes(sinogram: Array) -> Array:
    """Take an offset from each channel of one slice, which leaves the noise as it was.

    This is algotom's normalisation (Vo, Atwood and Drakopoulos, Optics Express 26, 28396, 2018).
    A median keeps the edges of a centred object, but misses stripes on a slope. A Gaussian then
    finds those, and may change a channel by no more than stripes usually do.
    """
    from algotom.prep.removal import remove_stripe_based_normalization as normalised

    profile = sinogram.mean(0, keepdims=True)
    limit = 2 * _deviation(normalised(profile, 2.0, sort=False) - profile)
    even = normalised(profile, sort=False, options=_MEDIAN)
    even += (normalised(even, 2.0, sort=False) - even).clip(-limit, limit)
    return sinogram + (even - profile)
