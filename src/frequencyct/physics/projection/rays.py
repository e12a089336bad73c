"""The tables that both projector backends work from."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from frequencyct.physics.geometry import Array, Geometry, ray_lines

Filter = Literal["ramp", "hann"]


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


def view_weights(geometry: Geometry) -> NDArray[np.float64]:
    """Return the angular weight of each view, given that opposite rays measure the same line."""
    period = 2 * np.pi if geometry.beam == "fan" else np.pi
    # Views that coincide, such as opposite ones of a parallel beam, share their weight.
    turns = np.round(geometry.angles / period % 1, 6) % 1
    distinct, which, repeats = np.unique(turns, return_inverse=True, return_counts=True)
    gaps = np.diff(distinct, append=distinct[0] + 1)
    return np.pi * ((gaps + np.roll(gaps, 1)) / 2 / repeats)[which]


def ray_weights(geometry: Geometry) -> Array:
    """Return the weights by which FBP multiplies a sinogram before filtering it."""
    cosine = 1 / np.hypot(1, geometry.positions_mm * geometry.divergence)
    return (view_weights(geometry)[:, None] * cosine).astype(np.float32)


def filter_response(geometry: Geometry, name: Filter, cutoff: float) -> Array:
    """Return the real FFT of the reconstruction filter, for a zero-padded detector.

    `cutoff` is a fraction of the Nyquist frequency. The ramp is sampled in space (as in Kak and
    Slaney), which leaves no offset in the image.
    """
    size = 2 * fft.next_fast_len(geometry.channels, real=True)
    lag = np.abs(fft.fftfreq(size, 1 / size)).round()
    kernel = np.where(lag % 2 == 1, -1 / (np.pi * np.maximum(lag, 1)) ** 2, 0)
    kernel[0] = 0.25
    response = fft.rfft(kernel).real / geometry.axis_channel_mm
    frequency = 2 * fft.rfftfreq(size) / cutoff
    window = {"ramp": 1.0, "hann": np.cos(np.pi * frequency / 2) ** 2}[name]
    return np.where(frequency <= 1, response * window, 0).astype(np.float32)
