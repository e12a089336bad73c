"""What lies outside the image's circle, which a fit of the image to the rays must not explain."""

import numpy as np

from frequencyct.physics.blurs import bell, blurred, correlated
from frequencyct.physics.placement import Placed, library
from frequencyct.physics.projection.base import Projector

_SEEN = 0.03  # Of the sinogram's high values.


def without_exterior(sinogram: Placed, physics: Projector) -> Placed:
    """Return one slice's line integrals, less the part that the object outside the image adds.

    That part is what the projection of the plain reconstruction leaves unexplained, smoothed so
    that the rays keep their noise. Without this step, a fit piles it up at the image's rim.
    """
    g = physics.geometry
    passing = np.flatnonzero(np.abs(g.distances_mm) > (g.pixels / 2 + 1) * g.pixel_mm)
    if not g.overhang:
        seen = (
            correlated(sinogram[:, passing], bell(g.views / 100), bell(2)).max()
            if len(passing)
            else 0
        )
        if seen <= _SEEN * library(sinogram).quantile(sinogram[::4, ::4], 0.99):
            return sinogram
    return sinogram - blurred(sinogram - physics.forward(physics.fbp(sinogram)), 1.0)
