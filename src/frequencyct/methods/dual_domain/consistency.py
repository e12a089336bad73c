"""Giving an estimate back what the measurement knows better."""

import numpy as np

from frequencyct.physics.placement import Placed, beside, fft_library
from frequencyct.physics.projection.base import Projector

_LOWEST_FREQUENCY = 0.01  # Cycles a pixel: the preconditioner's ramp levels off here.
_TINY = 1e-37


def make_consistent(
    estimate: Placed,
    deviation: float,
    sinogram: Placed,
    variance: Placed,
    physics: Projector,
    iterations: int,
) -> Placed:
    """Towards the x that minimises |x - estimate|² / deviation² + |Ax - sinogram|² / variance.

    Conjugate gradients, preconditioned by a ramp and by each pixel's curvature.
    """
    side, weights, fft = len(estimate), deviation**2 / variance, fft_library(estimate)
    step = physics.inside / (1 + physics.geometry.pixel_mm * physics.adjoint(weights)) ** 0.5
    down, across = (
        beside(f(side).astype("f"), estimate) for f in (np.fft.fftfreq, np.fft.rfftfreq)
    )
    ramp = (down[:, None] ** 2 + across**2) ** 0.5 + _LOWEST_FREQUENCY
    misfit, change = sinogram - physics.forward(estimate), 0 * estimate
    direction, before = change, 1.0
    for _ in range(iterations):
        slope = physics.adjoint(weights * misfit) - change
        downhill = step * fft.irfft2(ramp * fft.rfft2(step * slope), (side, side))
        size = (slope * downhill).sum() + _TINY
        direction, before = downhill + size / before * direction, size
        rays = physics.forward(direction)
        length = size / ((direction**2).sum() + (weights * rays**2).sum() + _TINY)
        misfit, change = misfit - length * rays, change + length * direction
    return estimate + change
