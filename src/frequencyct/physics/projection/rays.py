"""The paths of the rays through the image, which both projector backends work from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.geometry import Array, Geometry, ray_lines


class Rays(NamedTuple):
    """The path of each ray (view, channel) through the image, one row at a time.

    A `flat` ray is nearer to horizontal than to vertical, and is followed by columns instead. In
    row r, a ray covers the pixel coordinates from start + r · slope to that plus |slope|, where
    pixel c covers [c, c + 1). It touches at most two pixels, which share `length` in proportion to
    how much of the ray each holds. This gives the exact line integral of a piecewise constant
    image.
    """

    start: Array
    slope: Array
    length: Array
    flat: NDArray[np.bool_]


def trace(geometry: Geometry, views: int) -> Rays:
    """Return the rays of the first `views` views."""
    angle, distance = ray_lines(geometry)
    cos, sin = np.cos(angle[:views]), np.sin(angle[:views])
    flat = np.abs(sin) > np.abs(cos)
    major, minor = np.where(flat, -sin, cos), np.where(flat, -cos, sin)
    slope = minor / major
    half = geometry.pixels / 2
    start = half + distance / geometry.pixel_mm / major - half * slope + np.minimum(slope, 0)
    length = geometry.pixel_mm / np.abs(major)
    return Rays(start.astype(np.float32), slope.astype(np.float32), length.astype(np.float32), flat)
