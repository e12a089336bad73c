"""The paths of the rays through the image, which both projector backends work from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.geometry import Array, Geometry, ray_lines

LEAST_WIDTH = 1 / 128
"""The least range of a row that a ray covers, in pixels. A ray along the border between two columns
then takes half of each, and not whichever one rounding gives it."""


class Rays(NamedTuple):
    """The path of each ray (view, channel) through the image, one row at a time.

    A `flat` ray is nearer to horizontal than to vertical, and is followed by columns instead. In
    row r, a ray covers the pixel coordinates from start + r · slope to that plus its width, which
    is |slope| or `LEAST_WIDTH`. Pixel c covers [c, c + 1). A ray touches at most two pixels, which
    share `length` in proportion to how much of the ray each holds. This gives the exact line
    integral of a piecewise constant image.
    """

    start: Array
    slope: Array
    length: Array
    flat: NDArray[np.bool_]


def trace(geometry: Geometry) -> Rays:
    angle, distance = ray_lines(geometry)
    if geometry.beam == "parallel":
        angle = angle[:, :1]
    cos, sin = np.cos(angle), np.sin(angle)
    flat = np.abs(sin) > np.abs(cos)
    major, minor = np.where(flat, -sin, cos), np.where(flat, -cos, sin)
    slope = minor / major
    half = geometry.pixels / 2
    width = np.maximum(np.abs(slope), LEAST_WIDTH)
    start = distance / geometry.pixel_mm / major + (half - (half - 0.5) * slope - width / 2)
    length = geometry.pixel_mm / np.abs(major)
    parts = (x.astype(np.float32) for x in (start, slope, length))
    return Rays(*np.broadcast_arrays(*parts, flat))
