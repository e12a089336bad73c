"""Numba kernels whose SIMD lanes hold neighbouring rays, or the pixels of a small tile.

So one slice fills the lanes, whatever its angles and its axis. Every output element is summed by
one thread in a fixed order, so results do not depend on the number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from frequencyct.physics.compiling import inlined, kernel
from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.rays import LEAST_WIDTH
from frequencyct.physics.projection.simd import (
    LANES,
    Vector,
    absolute,
    at_least,
    at_most,
    floor,
    load,
    look_up,
    sqrt,
    store,
    vector,
)

BORDER = 2 * LANES + 2
"""The number of zeros on each side of a row or a view. They spare the kernels a bounds check."""
TILE = (LANES // 4, 4)
"""The rows and columns of pixels in one vector."""
BAND = 64
"""The number of views that are summed at a time, so that their data stay in the cache."""
_ROWS, _TILE_ROWS = 64, 8  # The same for rows of pixels, and rows of tiles.
_TILE_REACH = math.hypot(TILE[0] - 1, TILE[1] - 1) / 2  # From its centre to its furthest pixel.
_ARCTAN = (
    *(0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393),
    *(-0.1420889944, 0.1999355085, -0.3333314528, 1.0),
)


class Views(NamedTuple):
    """Where the pixels fall on the detector. Lengths are in channels at the axis."""

    cos: Array
    """This and `sin` are padded to whole bands of views."""
    sin: Array
    x: Array
    """The coordinates (column of tiles, lane) of the pixels."""
    y: Array
    """The coordinates (row of tiles, lane) of the pixels."""
    density: Array
    """The most channels that one pixel's side spans, in each tile (row, column). It is zero for a
    tile that is not wanted."""
    centre: float


class Fan(NamedTuple):
    divergence: np.float32
    arc: bool


@kernel
def project(
    planes: Array,
    start: Array,
    slope: Array,
    lengths: Array,
    narrow: bool,
    sums: Array,
    first: int,
    stop: int,
) -> None:
    """Add to `sums` the line integrals of `planes` (upright or transposed, row, bordered column).

    `lengths` (plane, view, channel) is zero for the plane that a ray does not follow. `narrow`
    says that the rays of one vector span well under a right angle.
    """
    (pixels, stride), (views, channels) = planes.shape[1:], start.shape
    rows, bases = np.arange(pixels + _ROWS).astype(np.float32), np.zeros(_ROWS, np.float32)
    for plane in range(2):
        for top in range(0, pixels, _ROWS):
            bottom = min(top + _ROWS, pixels)
            for ray in range(first * channels, stop * channels, LANES):
                at, last = plane * views * channels + ray, ray + LANES - 1
                a, b, da, db = start.flat[ray], start.flat[last], slope.flat[ray], slope.flat[last]
                followed = lengths.flat[at] > 0, lengths.flat[at + LANES - 1] > 0
                # If all its rays follow one plane, a vector's first and last ray bound them all.
                alike = narrow and followed[0] == followed[1]
                ends = a + da * top, a + da * bottom, b + db * top, b + db * bottom
                if alike and (not followed[0] or max(ends) < -1 or min(ends) > pixels):
                    continue
                near = alike and max(abs(ends[0] - ends[2]), abs(ends[1] - ends[3])) < 2 * LANES - 4
                for part in range(0, _ROWS, LANES):
                    row = load(rows, top + part)
                    least = floor(at_most(row * da + a, row * db + b) - 0.5)
                    store(bases, part, at_most(at_least(least, -BORDER), pixels) * near)
                starts, slopes, total = load(start, ray), load(slope, ray), vector(0)
                steepness = 1 / at_least(absolute(slopes), LEAST_WIDTH)
                for index in range(np.uint64(bottom - top)):
                    left = slopes * rows[np.uint64(top + index)] + starts - bases[index]
                    if not near:
                        left = at_most(at_least(left, -2), pixels)
                    cell = floor(left)
                    share = at_least((left - cell) * steepness + (1 - steepness), 0)
                    line = (plane * pixels + top + index) * stride + BORDER + int(bases[index])
                    here = look_up(planes, line, cell, 0, near)
                    total = total + (here + share * (look_up(planes, line, cell, 1, near) - here))
                store(sums, ray, load(sums, ray) + load(lengths, at) * total)


@inlined
def _arctan(x: Vector) -> Vector:
    """Abramowitz and Stegun's polynomial 4.4.49, for |x| ≤ 1."""
    square, total = x * x, vector(0)
    for coefficient in _ARCTAN:
        total = total * square + coefficient
    return x * total


@inlined
def _locate(
    x: Vector, y: Vector, cos: Vector, sin: Vector, centre: float, fan: Fan | None
) -> tuple[Vector, Vector]:
    """Return the places of some points on the detector, and the inverse of their zoom there."""
    if fan is None:
        return x * cos + (y * sin + centre), vector(1)
    # The small term keeps a corner of the image that touches the source from dividing by zero.
    across, depth = x * cos + y * sin, (y * cos - x * sin) * fan.divergence + 1 + 1e-9
    if not fan.arc:
        return across * (1 / depth) + centre, depth
    across = across * fan.divergence
    distance = sqrt(across * across + depth * depth)
    return _arctan(across / (distance + depth)) * (2 / fan.divergence) + centre, distance


@inlined
def _place_windows(
    views: Views,
    fan: Fan | None,
    row: int,
    column: int,
    band: int,
    channels: int,
    near: bool,
    windows: Array,
) -> None:
    """Find, in each view of a band, where a tile's window starts and where the axis lies in it."""
    x = (views.x[column, 0] + views.x[column, LANES - 1]) * np.float32(0.5)
    y = (views.y[row, 0] + views.y[row, LANES - 1]) * np.float32(0.5)
    for part in range(0, BAND, LANES):
        cos, sin = load(views.cos, band + part), load(views.sin, band + part)
        middle = floor(_locate(x, y, cos, sin, views.centre - LANES + 1, fan)[0])
        base = at_most(at_least(middle, -BORDER), channels) * near
        store(windows, part, base)
        store(windows, BAND + part, views.centre - base)


@kernel
def backproject(
    filtered: Array, views: Views, fan: Fan | None, tiles: Array, first: int, stop: int
) -> None:
    """Add to `tiles` (row, column, lane) FBP's back-projection of (view, bordered channel)."""
    (count, stride), windows = filtered.shape, np.zeros((2, BAND), np.float32)
    channels = stride - 2 * BORDER
    for top in range(first, stop, _TILE_ROWS):
        for band in range(0, count, BAND):
            for column in range(tiles.shape[1]):
                for row in range(top, min(top + _TILE_ROWS, stop)):
                    if views.density[row, column] == 0:
                        continue
                    near = _TILE_REACH * views.density[row, column] < LANES - 2
                    _place_windows(views, fan, row, column, band, channels, near, windows)
                    x, y = load(views.x, column * LANES), load(views.y, row * LANES)
                    total = vector(0)
                    for index in range(np.uint64(min(BAND, count - band))):
                        view = np.uint64(band + index)
                        at, depth = _locate(
                            x, y, views.cos[view], views.sin[view], windows[1, index], fan
                        )
                        zoom = 1 / depth
                        if not near:
                            at = at_most(at_least(at, -1), channels)
                        cell, line = (
                            floor(at),
                            (band + index) * stride + BORDER + int(windows[0, index]),
                        )
                        here = look_up(filtered, line, cell, 0, near)
                        step = look_up(filtered, line, cell, 1, near) - here
                        total = total + (here + (at - cell) * step) * (zoom * zoom)
                    tile = (row * tiles.shape[1] + column) * LANES
                    store(tiles, tile, load(tiles, tile) + total)


@kernel
def spread(
    values: Array,
    height: Array,
    fall: Array,
    views: Views,
    fan: Fan | None,
    tiles: Array,
    first: int,
    stop: int,
) -> None:
    """Add to `tiles` the transpose of `project`, given (view, bordered channel).

    A ray's share in a pixel is `height - fall × distance`, kept between zero and one, where the
    distance is that between the pixel's place on the detector and the ray's, over the zoom.
    """
    at_once = 2 if fan is None else 3  # So many rays usually cross a pixel. The loop is unrolled.
    (count, stride), windows = values.shape, np.zeros((2, BAND), np.float32)
    channels = stride - 2 * BORDER
    for top in range(first, stop, _TILE_ROWS):
        for band in range(0, count, BAND):
            for column in range(tiles.shape[1]):
                for row in range(top, min(top + _TILE_ROWS, stop)):
                    density = views.density[row, column]
                    reach = np.float32(0.7072) * density  # Half of a pixel's diagonal.
                    near = _TILE_REACH * density + reach < LANES - 2
                    rays = math.ceil(2 * reach) if near else min(math.ceil(2 * reach), channels)
                    _place_windows(views, fan, row, column, band, channels, near, windows)
                    x, y = load(views.x, column * LANES), load(views.y, row * LANES)
                    total = vector(0)
                    for done in range(0, rays, at_once):
                        for index in range(np.uint64(min(BAND, count - band))):
                            view = np.uint64(band + index)
                            at, depth = _locate(
                                x, y, views.cos[view], views.sin[view], windows[1, index], fan
                            )
                            cell = floor(at + np.float32(1 + done - reach))
                            if not near:
                                cell = at_most(at_least(cell, done), channels - rays + done)
                            line, part = (
                                (band + index) * stride + BORDER + int(windows[0, index]),
                                vector(0),
                            )
                            for ray in range(at_once):
                                distance = absolute((at - cell - ray) * depth)
                                if fan is None:
                                    share = height[view, BORDER] - distance * fall[view, BORDER]
                                else:
                                    share = look_up(
                                        height, line, cell, ray, near
                                    ) - distance * look_up(fall, line, cell, ray, near)
                                value = look_up(values, line, cell, ray, near)
                                part = part + value * at_most(at_least(share, 0), 1)
                            total = total + part
                    tile = (row * tiles.shape[1] + column) * LANES
                    store(tiles, tile, load(tiles, tile) + total)
