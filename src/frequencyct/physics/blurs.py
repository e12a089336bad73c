"""Separable filters, on any device. On the CPU they are several times as fast as SciPy's."""

from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.compiling import kernel
from frequencyct.physics.geometry import Array
from frequencyct.physics.placement import Placed, beside, library, on_host
from frequencyct.physics.resources import in_parallel

Mode = Literal["symmetric", "reflect", "edge", "wrap"]
"""How an axis goes on beyond its ends, as `numpy.pad` names it."""
_THREADED_PIXELS = 2**20


def bell(width: float) -> Array:
    """Return the weights of a Gaussian with this standard deviation, out to four of those."""
    reach = int(4 * width + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (width or 1)) ** 2)
    return (weights / weights.sum()).astype(np.float32)


def extended(length: int, reach: int, mode: Mode) -> NDArray[np.intp]:
    """Return the indices of an axis, continued this far on both sides."""
    return np.pad(np.arange(length), reach, mode)


@kernel
def _correlate(
    image: Array,
    down: Array,
    across: Array,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    result: Array,
    first: int,
    stop: int,
) -> None:
    width, reach = image.shape[1], len(across) // 2
    line = np.empty(len(columns), np.float32)
    middle = line[reach : reach + width]
    for row in range(first, stop):
        middle[:] = 0
        for tap in range(len(down)):
            weight, source = down[tap], image[rows[row + tap]]
            for column in range(width):
                middle[column] += weight * source[column]
        for outside in range(reach):
            line[outside], line[-1 - outside] = (
                middle[columns[outside]],
                middle[columns[-1 - outside]],
            )
        target = result[row]
        for tap in range(len(across)):
            weight, source = across[tap], line[tap:]
            for column in range(width):
                target[column] += weight * source[column]


def correlated(
    images: Placed,
    down: Array,
    across: Array,
    modes: tuple[Mode, Mode] = ("symmetric", "symmetric"),
) -> Placed:
    """Correlate images (..., row, column) with an odd number of weights along each axis."""
    stack = images.reshape(-1, *images.shape[-2:])
    rows, columns = map(extended, stack.shape[1:], (len(down) // 2, len(across) // 2), modes)
    if not on_host(images):
        torch, vertical, horizontal = library(images), beside(down, images), beside(across, images)
        stack = torch.conv2d(stack[:, None, rows], vertical.reshape(1, 1, -1, 1))
        stack = torch.conv2d(stack[..., columns], horizontal.reshape(1, 1, 1, -1))
        return stack.reshape(images.shape)
    results = np.zeros(stack.shape, np.float32)
    for image, result in zip(stack, results, strict=True):
        plain = np.require(image, np.float32, ["C", "W"])  # Any other kind would be compiled anew.
        work = partial(_correlate, plain, down, across, rows, columns, result)
        if image.size < _THREADED_PIXELS:
            work(0, len(image))
        else:
            in_parallel(work, len(image))
    return results.reshape(images.shape)


def blurred(images: Placed, width: float) -> Placed:
    """Blur images (..., row, column) by a Gaussian with this standard deviation."""
    return correlated(images, bell(width), bell(width))


def averaged(images: Placed, rows: int, columns: int) -> Placed:
    """Return the mean in a box of odd sides around each pixel."""
    return correlated(images, np.full(rows, 1 / rows, "f"), np.full(columns, 1 / columns, "f"))


def _extreme(images: Placed, rows: int, columns: int, pick: Any) -> Placed:
    for side in rows, columns:
        images, reach = images.swapaxes(-2, -1), 0
        while step := min(reach + 1, side // 2 - reach, images.shape[-1] - 1 - reach):
            wider = images.copy("K") if on_host(images) else images.clone()
            pick(wider[..., step:], images[..., :-step], out=wider[..., step:])
            pick(wider[..., :-step], images[..., step:], out=wider[..., :-step])
            images, reach = wider, reach + step
    return images


def greatest(images: Placed, rows: int, columns: int) -> Placed:
    """Return the greatest value in a box of odd sides around each pixel."""
    return _extreme(images, rows, columns, library(images).maximum)


def least(images: Placed, rows: int, columns: int) -> Placed:
    """Return the least value in a box of odd sides around each pixel."""
    return _extreme(images, rows, columns, library(images).minimum)
