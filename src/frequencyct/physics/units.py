"""Hounsfield units and linear attenuation."""

import numpy as np

from frequencyct.physics.geometry import Array

MU_WATER = 0.0192
"""Attenuation of water in 1/mm."""
AIR_HU = -1000.0


def to_attenuation(hu: Array, mu_water: float = MU_WATER) -> Array:
    return (mu_water * (1 + hu / 1000)).astype(np.float32)


def to_hu(attenuation: Array, mu_water: float = MU_WATER) -> Array:
    return (1000 * (attenuation / mu_water - 1)).astype(np.float32)
