"""Counting the small bright spots that an image shows and its reference does not."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.ndimage import correlate, label, maximum_filter, median_filter

from frequencyct.evaluation.lesions import (
    CALCIFICATION_HU,
    CALCIFICATION_MM,
    disc_tile,
    soft_tissue,
)
from frequencyct.physics.geometry import Array

FALSE_SPOT_HU = CALCIFICATION_HU / 3
"""Denoisers leave a real calcification about this contrast, so a reader could confuse the two."""
_SURROUNDINGS = 2.5  # The radius of a spot's surroundings, in its diameters.
_ONE_PIXEL = math.sqrt(2)  # A spot covers at least a pixel, however coarse those are.


def false_spots(images: Iterable[Array], reference: Array, pixel_mm: float) -> list[int]:
    """Count the false bright spots in the soft tissue of each image. All images are in HU.

    A place's contrast is that of the calcification which fits it best. A false spot has
    `FALSE_SPOT_HU` of contrast in two ways: over the reference, and over the median of its own
    surroundings, beyond what the reference has there. So neither a real spot, nor a blurred edge,
    nor a lost dark detail counts.
    """
    diameter = max(CALCIFICATION_MM / pixel_mm, _ONE_PIXEL)
    side = 2 * math.ceil(_SURROUNDINGS * diameter) + 1
    disc = disc_tile(side, diameter)

    def contrast(image: Array, background: Array) -> Array:
        return correlate(image - background, disc / np.sum(disc**2))

    real = maximum_filter(contrast(reference, median_filter(reference, side)), 3).clip(0)
    soft = soft_tissue(reference, 2)
    counts = []
    for image in images:
        standing_out = contrast(image, median_filter(image, side)) - real
        invented = np.minimum(standing_out, contrast(image, reference))
        # Peaks are counted, because the bright areas of strong noise run together.
        peaks = invented == maximum_filter(invented, 2 * math.ceil(diameter / 2) + 1)
        _, count = label(peaks & soft & (invented > FALSE_SPOT_HU), structure=np.ones((3, 3)))
        counts.append(count)
    return counts
