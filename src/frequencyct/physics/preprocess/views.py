"""Finding the views that something other than the object made: a post, a shutter, a lost frame.

A view's mean line integral is the object's mass, and so it changes slowly as the object turns.
"""

import numpy as np
from scipy import ndimage

from frequencyct.physics.geometry import Array, Mask

_ABRUPT = 6.0  # A change between views is abrupt if it is this many times the usual one.
_LEAST_SHADOW = 0.15  # In mean line integral. A source's flicker and a detector's lag do less.
_OPAQUE = 3.5  # A post adds at least this to a line integral.


def spoilt_views(sinogram: Array) -> Mask:
    """Mark the views of one slice's line integrals whose mean departs abruptly from the rest."""
    mass = sinogram.clip(-1.5 * _LEAST_SHADOW).mean(1)  # The clip holds back zingers.
    jumps = np.abs(np.diff(mass))
    abrupt = _ABRUPT * np.quantile(jumps, 0.75) + 1e-4
    lone = np.abs(mass - ndimage.median_filter(mass, 7, mode="mirror"))
    spoilt = lone > max(_LEAST_SHADOW, 2 * abrupt)
    excess = np.abs(mass - np.median(mass))
    runs, _ = ndimage.label(excess > max(_LEAST_SHADOW, 0.25 * abs(np.median(mass))))
    for (run,) in ndimage.find_objects(runs):
        first, last = run.start, run.stop - 1
        # A post's edge takes some views to cross the detector.
        while first > 0 and jumps[first - 1] > abrupt and excess[first] > excess[first - 1]:
            first -= 1
        while last < len(jumps) and jumps[last] > abrupt and excess[last] > excess[last + 1]:
            last += 1
        sharpest = jumps[first:last].max(initial=0)
        if sharpest > abrupt and (
            sharpest > excess[run].max() / 2
            or _opaque(sinogram, first + excess[first : last + 1].argmax())
        ):
            spoilt[min(first + 1, run.start) : max(last, run.stop)] = True
    return spoilt


def _opaque(sinogram: Array, view: int) -> bool:
    usual = np.median(sinogram[:: max(len(sinogram) // 64, 1)], 0)
    return bool(np.mean(sinogram[view] - usual > _OPAQUE) > 0.1)
