"""The non-local search for similar pixels that Pixel2Pixel and Noise2Sim use."""

from functools import partial
from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter

from frequencyct.physics.compiling import exact_kernel
from frequencyct.physics.geometry import Array
from frequencyct.physics.resources import in_parallel


@exact_kernel
def _insert(
    distances: Array, bank: Array, distance: Array, value: Array, first: int, stop: int
) -> None:
    """Insert a candidate into each pixel's list (the last axis), keeping it sorted by distance."""
    for row in range(first, stop):
        for column in range(distance.shape[1]):
            ranks, values, new = distances[row, column], bank[row, column], distance[row, column]
            place = len(ranks) - 1
            if new < ranks[place]:
                while place > 0 and new < ranks[place - 1]:
                    ranks[place], values[place] = ranks[place - 1], values[place - 1]
                    place -= 1
                ranks[place], values[place] = new, value[row, column]


def similar_pixels(image: Array, count: int, patch: int, window: int) -> Array:
    """Return, for each pixel, the centre values of the `count` patches most like its own.

    The result has axes (count, row, column), and its first entry is the pixel itself.
    """
    if count > window**2:
        raise ValueError(f"a window of {window}×{window} does not hold {count} pixels")
    rows, columns = image.shape
    reach = window // 2
    padded = np.pad(image, reach, "reflect")
    distances = np.full((rows, columns, count), np.inf, np.float32)
    bank = np.empty_like(distances)
    distances[..., 0], bank[..., 0] = -np.inf, image
    for top, left in product(range(window), repeat=2):
        if (top, left) != (reach, reach):
            shifted = padded[top : top + rows, left : left + columns]
            distance = uniform_filter((shifted - image) ** 2, patch)
            in_parallel(partial(_insert, distances, bank, distance, shifted), rows)
    return np.moveaxis(bank, -1, 0)
