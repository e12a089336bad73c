"""Smoothing each ray only as much as its own noise calls for."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct.physics.geometry import Array

_WIDTHS = (0.0, 0.5, 0.8, 1.3, 2.2, 4.0)


class AdaptiveFilter:
    """Brings every ray's variance down to each of some `limits`, by a Gaussian of its own width.

    The widths are fixed by `variance`, so the filter is linear in what it is applied to.
    """

    def __init__(self, variance: Array, limits: Sequence[float], full_turn: bool) -> None:
        self._modes = ("wrap" if full_turn else "nearest", "nearest")
        impulse = np.pad(np.ones((1, 1), np.float32), 20)
        reductions = [-np.log(np.sum(gaussian_filter(impulse, w) ** 2)) for w in _WIDTHS]
        needed = np.log(variance) - np.log(limits)[:, None, None]
        self._place = np.interp(needed, reductions, range(len(_WIDTHS))).astype(np.float32)

    def __call__(self, rays: Array) -> Array:
        """From (view, channel) to (limit, view, channel)."""
        result = np.zeros_like(self._place)
        for index, width in enumerate(_WIDTHS[: int(np.ceil(self._place.max())) + 1]):
            share = np.maximum(1 - np.abs(self._place - index), 0)
            result += share * gaussian_filter(rays, width, mode=self._modes)
        return result
