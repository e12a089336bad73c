"""Stripes: channels that read too high or too low in every view, and make rings in the image."""

import numpy as np

from frequencyct.physics.geometry import Array

_MEDIAN = {
    "method": "median_filter",
    "size": 21,
    "footprint": None,
    "output": None,
    "mode": "nearest",
}
_VISIBLE = 0.0035  # In a line integral: a little more than ten good flats leave.
_OVER_NOISE = 1.4  # Stripes stand this far above the noise that is left in the mean of the views.


def _deviation(values: Array) -> float:
    """Estimate a standard deviation from the median size, which a few edges do not sway."""
    return float(1.48 * np.median(np.abs(values)))


def has_stripes(sinogram: Array) -> bool:
    """Return whether a slice's mean view is rougher than noise and good flats allow."""
    profile = sinogram.mean(0)
    if len(profile) < 32:
        return False
    noise = _deviation(np.diff(sinogram[:, :: len(profile) // 512 + 1], 2, 0)) / np.sqrt(
        6 * len(sinogram)
    )
    width = 15 if len(profile) > 200 else 9
    parabola = np.linalg.pinv(np.vander(np.arange(width) - width // 2, 3))[-1]
    rough = profile[width // 2 : -(width // 2)] - np.convolve(profile, parabola, "valid")
    return _deviation(rough) > max(_VISIBLE, _OVER_NOISE * noise)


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
