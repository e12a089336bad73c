"""What lies outside the image's circle, which a fit of the image to the rays must not explain."""

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.base import Projector

_SEEN = 0.03  # Of the sinogram's high values.


def without_exterior(sinogram: Array, physics: Projector) -> Array:
    """Return one slice's line integrals, less the part that the object outside the image adds.

    That part is what the projection of the plain reconstruction leaves unexplained, smoothed so
    that the rays keep their noise. Without this step, a fit piles it up at the image's rim.
    """
    g = physics.geometry
    passing = sinogram[:, np.abs(g.distances_mm) > (g.pixels / 2 + 1) * g.pixel_mm]
    if not g.overhang:
        seen = gaussian_filter(passing, (g.views / 100, 2)).max(initial=0)
        if seen <= _SEEN * np.quantile(sinogram[::4, ::4], 0.99):
            return sinogram
    return sinogram - gaussian_filter(sinogram - physics.forward(physics.fbp(sinogram)), 1.0)
