"""Numba kernels that apply each ray or pixel's geometry to eight images at once.

The last axis of every image and sinogram holds the eight lanes, and is processed as one SIMD
vector. Every output element is summed by one thread in a fixed order, so results do not depend
on the number of threads.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from frequencyct.physics.geometry import Array, Mask
from frequencyct.physics.resources import in_parallel

LANES = 8
BORDER = 2
"""The number of zeros on each side of a row or a view. They spare the kernels a bounds check."""
_BAND = 8  # A thread takes this many rows or views at a time, so that their data stay in its cache.
_F = np.float32
_ARCTAN = (
    *(0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393),
    *(-0.1420889944, 0.1999355085, -0.3333314528, 1.0),
)
_kernel = njit(nogil=True, fastmath=True, cache=True, error_model="numpy")


def _scaled_addition(
    _: Any, target: Any, at: Any, source: Any, origin: Any, weight: Any
) -> tuple[Any, Any]:
    """Generate the code for `target[at] += weight * source[origin]` on all lanes at once.

    Both arrays are C-ordered float32 of shape (..., LANES).

    The indices are flat. Numba unrolls a loop of eight instead of vectorising it.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def address(argument: int) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            first = builder.bitcast(array.data, vector.as_pointer())
            return builder.gep(first, [values[argument + 1]])

        weights = ir.Constant(vector, ir.Undefined)
        for lane in range(LANES):
            weights = builder.insert_element(weights, values[4], ir.IntType(32)(lane))
        product = builder.fmul(builder.load(address(2), align=4), weights, flags=["fast"])
        total = builder.fadd(builder.load(address(0), align=4), product, flags=["fast"])
        builder.store(total, address(0), align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


_add_scaled: Any = intrinsic(_scaled_addition)


@_kernel
def _cross_row(
    start: Array, slope: Array, row: int, pixels: int, cell: NDArray[np.int32], share: Array
) -> None:
    """Find the first bordered pixel that each ray meets in this row, and the next pixel's share."""
    for ray in range(start.size):
        left = start[ray] + slope[ray] * _F(row) + _F(BORDER)
        left = min(max(left, _F(0)), _F(pixels + BORDER))
        cell[ray] = np.int32(left)
        width = max(abs(slope[ray]), _F(1e-6))
        share[ray] = max(left - _F(cell[ray]) - _F(1) + width, _F(0)) / width


@_kernel
def _project(
    images: Array, start: Array, slope: Array, flat: Mask, sums: Array, first: int, stop: int
) -> None:
    channels, (pixels, stride) = start.shape[1], images.shape[1:3]
    cell, share = np.empty(channels, np.int32), np.empty(channels, _F)
    for band in range(first, stop, _BAND):
        for row in range(pixels):
            for view in range(band, min(band + _BAND, stop)):
                _cross_row(start[view], slope[view], row, pixels, cell, share)
                for channel in range(channels):
                    ray = view * channels + channel
                    pixel = (flat[view, channel] * pixels + row) * stride + cell[channel]
                    _add_scaled(sums, ray, images, pixel, _F(1) - share[channel])
                    _add_scaled(sums, ray, images, pixel + 1, share[channel])


def project(images: Array, start: Array, slope: Array, flat: Mask) -> Array:
    """Sum `images` (upright or transposed, row, bordered column, lane) along each ray."""
    sums = np.zeros((*start.shape, LANES), _F)
    in_parallel(partial(_project, images, start, slope, flat, sums), len(start))
    return sums


@_kernel
def _project_transposed(
    sums: Array, start: Array, slope: Array, flat: Mask, images: Array, first: int, stop: int
) -> None:
    (views, channels), (pixels, stride) = start.shape, images.shape[1:3]
    cell, share = np.empty(channels, np.int32), np.empty(channels, _F)
    for band in range(first, stop, _BAND):
        for view in range(views):
            for row in range(band, min(band + _BAND, stop)):
                _cross_row(start[view], slope[view], row, pixels, cell, share)
                for channel in range(channels):
                    ray = view * channels + channel
                    pixel = (flat[view, channel] * pixels + row) * stride + cell[channel]
                    _add_scaled(images, pixel, sums, ray, _F(1) - share[channel])
                    _add_scaled(images, pixel + 1, sums, ray, share[channel])


def project_transposed(sums: Array, start: Array, slope: Array, flat: Mask, pixels: int) -> Array:
    """Apply the transpose of `project`."""
    images = np.zeros((2, pixels, pixels + 2 * BORDER, LANES), _F)
    in_parallel(partial(_project_transposed, sums, start, slope, flat, images), pixels)
    return images


@njit(inline="always", fastmath=True)
def _arctan(x: np.float32) -> np.float32:
    """Abramowitz and Stegun's polynomial 4.4.49, for |x| ≤ 1. It vectorises; libm's does not."""
    square, total = x * x, _F(0)
    for coefficient in _ARCTAN:
        total = total * square + _F(coefficient)
    return x * total


@_kernel
def _backproject(
    filtered: Array,
    cos: Array,
    sin: Array,
    grid: Array,
    divergence: float,
    arc: bool,
    centre: float,
    images: Array,
    first: int,
    stop: int,
) -> None:
    views, stride = filtered.shape[:2]
    pixels = grid.size
    cell, near, far = np.empty(pixels, np.int32), np.empty(pixels, _F), np.empty(pixels, _F)
    for band in range(first, stop, _BAND):
        for view in range(views):
            c, s = cos[view], sin[view]
            for row in range(band, min(band + _BAND, stop)):
                y = -grid[row]
                for column in range(pixels):
                    x = grid[column]
                    zoom = _F(1) / max(_F(1) + (y * c - x * s) * _F(divergence), _F(1e-3))
                    far[column], near[column] = (x * c + y * s) * zoom, zoom * zoom
                if arc:
                    for column in range(pixels):
                        tangent = far[column] * _F(divergence)
                        square = _F(1) + tangent * tangent
                        half = _arctan(tangent / (_F(1) + np.sqrt(square)))
                        far[column], near[column] = half * _F(2 / divergence), near[column] / square
                # So far, `far` holds each pixel's place on the detector, and `near` its weight.
                for column in range(pixels):
                    at = min(max(far[column] + _F(centre + BORDER), _F(0)), _F(stride - 2))
                    cell[column] = np.int32(at)
                    far[column] = (at - _F(cell[column])) * near[column]
                    near[column] -= far[column]
                for column in range(pixels):
                    pixel, ray = row * pixels + column, view * stride + cell[column]
                    _add_scaled(images, pixel, filtered, ray, near[column])
                    _add_scaled(images, pixel, filtered, ray + 1, far[column])


def backproject(
    filtered: Array,
    cos: Array,
    sin: Array,
    grid: Array,
    divergence: float,
    arc: bool,
    centre: float,
) -> Array:
    """Apply FBP's weighted back-projection to (view, bordered channel, lane).

    It interpolates linearly. `grid` holds the pixels' x coordinates. Both it and `divergence`
    measure length in channels at the axis.
    """
    images = np.zeros((grid.size, grid.size, LANES), _F)
    kernel = partial(_backproject, filtered, cos, sin, grid, divergence, arc, centre, images)
    in_parallel(kernel, grid.size)
    return images
