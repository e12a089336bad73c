"""Finding the part of a slice that is worth enlarging."""

import numpy as np
from scipy import ndimage

from frequencyct.evaluation.regions import Square
from frequencyct.physics.geometry import Array


def find_detail(image: Array, window: tuple[float, float], size: float) -> Square:
    """Return the square with the most edges between tissues that this display window shows.

    The outlines of bone and air are strong, and every method keeps them, so they do not count.
    """
    pixels, (low, high) = len(image), window
    side = max(round(size * pixels), 4)
    smooth = ndimage.gaussian_filter(image.astype(float), max(pixels / 340, 0.7))
    shown = (smooth > low) & (smooth < high)
    clear = ndimage.binary_erosion(shown, iterations=max(pixels // 128, 2))
    edges = np.minimum(np.hypot(*np.gradient(smooth)), (high - low) / 16) * clear
    share = ndimage.uniform_filter(shown.astype(float), side, mode="constant")
    score = (
        ndimage.uniform_filter(edges**2, side, mode="constant") + 1e-12 * (high - low) ** 2
    ) * share**4
    row, column = np.unravel_index(score.argmax(), score.shape)
    return Square(float(row / pixels), float(column / pixels), size)
