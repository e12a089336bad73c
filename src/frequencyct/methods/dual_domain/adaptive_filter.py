"""Smoothing each ray only as much as its own noise calls for."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from frequencyct.physics.blurs import Mode, bell, correlated
from frequencyct.physics.placement import Placed, library

_BELLS = [bell(width) for width in (0.0, 0.5, 0.8, 1.3, 2.2, 4.0)]
_REDUCTIONS = [-2 * float(np.log(np.sum(weights**2))) for weights in _BELLS]
"""The logarithm of the factor by which each blur divides the variance of white noise."""


class AdaptiveFilter:
    """Brings every ray's variance down to each of some `limits`, by a Gaussian of its own width.

    The widths are fixed by `variance`, so the filter is linear in what it is applied to.
    """

    def __init__(self, variance: Placed, limits: Sequence[float], full_turn: bool) -> None:
        self._modes: tuple[Mode, Mode] = ("wrap" if full_turn else "edge", "edge")
        logarithm = library(variance).log(variance)
        self._needed = [logarithm - float(np.log(limit)) for limit in limits]
        self._most = [float(needed.max()) for needed in self._needed]

    def __call__(self, rays: Placed) -> Placed:
        """From (..., view, channel) to (..., limit, view, channel)."""
        results, milder = [rays] * len(self._needed), rays
        for weights, (low, high) in zip(_BELLS[1:], pairwise(_REDUCTIONS), strict=True):
            if max(self._most) <= low:
                break
            smooth = correlated(rays, weights, weights, self._modes)
            step, milder = (smooth - milder) / (high - low), smooth
            results = [
                result + (needed - low).clip(0, high - low) * step if most > low else result
                for result, needed, most in zip(results, self._needed, self._most, strict=True)
            ]
        return library(rays).stack(results, -3)
