"""Photon and electronic noise in a transmission measurement."""

import math
from dataclasses import dataclass

import numpy as np

from frequencyct.physics.geometry import Array

FULL_DOSE_PHOTONS = 1e6


@dataclass(frozen=True)
class NoiseModel:
    """counts = Poisson(photons · exp(-p)) + Normal(0, electronic_variance), floored at one."""

    photons: float
    """Incident photons a ray."""
    electronic_variance: float = 10.0

    def __post_init__(self) -> None:
        if not (1 <= self.photons <= 1e18 and 0 <= self.electronic_variance < math.inf):
            raise ValueError(
                "a noise model needs 1 to 1e18 photons a ray and a variance that is not negative"
            )

    def sample(self, line_integrals: Array, rng: np.random.Generator) -> Array:
        """One noisy post-log measurement of these line integrals."""
        photons = rng.poisson(self.photons * np.exp(-line_integrals.astype(np.float64)))
        counts = photons + rng.normal(0, math.sqrt(self.electronic_variance), photons.shape)
        return np.log(self.photons / np.maximum(counts, 1)).astype(np.float32)

    def variance(self, line_integrals: Array) -> Array:
        """The post-log variance to first order, which holds above some twenty counts.

        Below that the floor bounds the variance, so it is capped at one.
        """
        counts = np.maximum(self.photons * np.exp(-line_integrals.astype(np.float64)), 1)
        return np.minimum((counts + self.electronic_variance) / counts**2, 1).astype(np.float32)
