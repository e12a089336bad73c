"""Fresh noise like a scan's own, for the methods that are given its noise model."""

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct.methods.base import Domain
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.backends import projector


def draw_noise(
    sinogram: Array,
    geometry: Geometry,
    model: NoiseModel,
    domain: Domain,
    count: int,
    rng: np.random.Generator,
) -> Array:
    """`count` draws, simulated from a lightly smoothed copy of one noisy sinogram."""
    deviation = np.sqrt(model.variance(gaussian_filter(sinogram, 1.0)))
    draws = deviation * rng.standard_normal((count, *sinogram.shape), np.float32)
    return draws if domain == "sinogram" else projector(geometry).fbp(draws)
