"""Numba kernels that apply each ray or pixel's geometry to eight images at once.

The last axis of every image and sinogram holds the eight lanes, and is processed as one SIMD
vector. Every output element is summed by one thread in a fixed order, so results do not depend
on the number of threads.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from frequencyct.physics.geometry import Array

LANES = 8
BORDER = 2
"""Zeros on each side of a row or a view, which spare the kernels a bounds check."""
_BAND = 8  # Rows that one thread takes at a time, so that what they read stays in its cache.
_F = np.float32
_kernel = njit(parallel=True, fastmath=True, cache=True, error_model="numpy")


def _scaled_addition(
    _: Any, target: Any, at: Any, source: Any, origin: Any, weight: Any
) -> tuple[Any, Any]:
    """target[at] += weight * source[origin], for C-ordered float32 arrays of shape (..., LANES).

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


@njit(fastmath=True, cache=True, error_model="numpy")
def _cross_row(
    start: Array, slope: Array, row: int, pixels: int, cell: NDArray[np.int32], share: Array
) -> None:
    """The first bordered pixel that each ray meets in this row, and the next one's share."""
    for ray in range(start.size):
        left = start[ray] + slope[ray] * _F(row) + _F(BORDER)
        left = min(max(left, _F(0)), _F(pixels + BORDER))
        cell[ray] = np.int32(left)
        width = max(abs(slope[ray]), _F(1e-6))
        share[ray] = max(left - _F(cell[ray]) - _F(1) + width, _F(0)) / width


@_kernel
def project(images: Array, start: Array, slope: Array, flat: NDArray[np.bool_]) -> Array:
    """Ray sums of `images`: (upright or transposed, row, bordered column, lane)."""
    views, channels = start.shape
    pixels, stride = images.shape[1:3]
    sums = np.zeros((views, channels, LANES), _F)
    for band in prange((views + _BAND - 1) // _BAND):
        cell, share = np.empty(channels, np.int32), np.empty(channels, _F)
        for row in range(pixels):
            for view in range(band * _BAND, min((band + 1) * _BAND, views)):
                _cross_row(start[view], slope[view], row, pixels, cell, share)
                for channel in range(channels):
                    ray = view * channels + channel
                    pixel = (flat[view, channel] * pixels + row) * stride + cell[channel]
                    _add_scaled(sums, ray, images, pixel, _F(1) - share[channel])
                    _add_scaled(sums, ray, images, pixel + 1, share[channel])
    return sums


@_kernel
def project_transposed(
    sums: Array, start: Array, slope: Array, flat: NDArray[np.bool_], pixels: int
) -> Array:
    """The transpose of `project`."""
    views, channels = start.shape
    stride = pixels + 2 * BORDER
    images = np.zeros((2, pixels, stride, LANES), _F)
    for band in prange((pixels + _BAND - 1) // _BAND):
        cell, share = np.empty(channels, np.int32), np.empty(channels, _F)
        for view in range(views):
            for row in range(band * _BAND, min((band + 1) * _BAND, pixels)):
                _cross_row(start[view], slope[view], row, pixels, cell, share)
                for channel in range(channels):
                    ray = view * channels + channel
                    pixel = (flat[view, channel] * pixels + row) * stride + cell[channel]
                    _add_scaled(images, pixel, sums, ray, _F(1) - share[channel])
                    _add_scaled(images, pixel + 1, sums, ray, share[channel])
    return images


@_kernel
def backproject(
    filtered: Array, cos: Array, sin: Array, grid: Array, divergence: float, centre: float
) -> Array:
    """FBP's weighted back-projection of (view, bordered channel, lane), interpolated linearly.

    `grid` holds the pixels' x coordinates; it and `divergence` are in channels at the axis.
    """
    views, stride = filtered.shape[:2]
    pixels = grid.size
    images = np.zeros((pixels, pixels, LANES), _F)
    for band in prange((pixels + _BAND - 1) // _BAND):
        cell, near, far = np.empty(pixels, np.int32), np.empty(pixels, _F), np.empty(pixels, _F)
        for view in range(views):
            c, s = cos[view], sin[view]
            for row in range(band * _BAND, min((band + 1) * _BAND, pixels)):
                y = -grid[row]
                for column in range(pixels):
                    x = grid[column]
                    zoom = _F(1) / max(_F(1) + (y * c - x * s) * _F(divergence), _F(1e-3))
                    at = (x * c + y * s) * zoom + _F(centre + BORDER)
                    at = min(max(at, _F(0)), _F(stride - 2))
                    cell[column] = np.int32(at)
                    far[column] = (at - _F(cell[column])) * zoom * zoom
                    near[column] = zoom * zoom - far[column]
                for column in range(pixels):
                    pixel, ray = row * pixels + column, view * stride + cell[column]
                    _add_scaled(images, pixel, filtered, ray, near[column])
                    _add_scaled(images, pixel, filtered, ray + 1, far[column])
    return images
