"""Giving an estimate back what the measurement knows better."""

import numpy as np
from scipy import fft
from scipy.sparse.linalg import LinearOperator, cg

from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.physics.projection.base import Projector

_LOWEST_FREQUENCY = 0.01  # Cycles a pixel: the preconditioner's ramp levels off here.


def make_consistent(
    estimate: Array,
    deviation: float,
    sinogram: Array,
    variance: Array,
    physics: Projector,
    iterations: int,
) -> Array:
    """Towards the x that minimises |x - estimate|² / deviation² + |Ax - sinogram|² / variance.

    Conjugate gradients, preconditioned by a ramp and by each pixel's curvature.
    """
    side, weights = len(estimate), deviation**2 / variance
    inside = inscribed_circle(side)
    step = inside / np.sqrt(1 + physics.geometry.pixel_mm * physics.adjoint(weights))
    ramp = np.hypot(fft.fftfreq(side)[:, None], fft.rfftfreq(side)) + _LOWEST_FREQUENCY

    def curvature(flat: Array) -> np.ndarray:
        x = flat.reshape(side, side)
        return x + inside * physics.adjoint(weights * physics.forward(x))

    def precondition(flat: Array) -> Array:
        return step * fft.irfft2(ramp * fft.rfft2(step * flat.reshape(side, side)), (side, side))

    system, inverse = (
        LinearOperator((side**2, side**2), f, dtype=np.float64) for f in (curvature, precondition)
    )
    slope = inside * physics.adjoint(weights * (sinogram - physics.forward(estimate)))
    change = cg(system, slope.ravel().astype(np.float64), M=inverse, maxiter=iterations)[0]
    return (estimate + change.reshape(side, side)).astype(np.float32)
