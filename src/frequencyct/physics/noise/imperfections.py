"""Three ways in which a real scanner departs from the noise model."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.model import NoiseModel

BOWTIE_EDGE = 0.1
"""The share of the central ray's photons that reaches the detector's ends."""
BLUR_CHANNELS = 0.6
MODULATION_POWER = 0.5
"""The tube current follows this power of the attenuation of each view's thickest ray."""


def with_bowtie(line_integrals: Array, model: NoiseModel, rng: np.random.Generator) -> Array:
    """Simulate a scan behind a filter of parabolic thickness, corrected by its own flat field."""
    position = np.linspace(-1, 1, line_integrals.shape[-1], dtype=np.float32)
    thickness = -np.float32(np.log(BOWTIE_EDGE)) * position**2
    return model.sample(line_integrals + thickness, rng) - thickness


def with_modulation(line_integrals: Array, model: NoiseModel, rng: np.random.Generator) -> Array:
    """Simulate a tube current that rises in the thick views, with the same photons in all."""
    current = np.exp(MODULATION_POWER * line_integrals.max(-1, keepdims=True))
    dimming = -np.log(current / current.mean(-2, keepdims=True))
    return model.sample(line_integrals + dimming, rng) - dimming


def with_blur(line_integrals: Array, model: NoiseModel, rng: np.random.Generator) -> Array:
    """Simulate a detector that spreads each photon's light, and so blurs signal and noise alike."""
    photons = rng.poisson(model.counts(line_integrals))
    light = gaussian_filter1d(photons.astype(np.float64), BLUR_CHANNELS)
    counts = light + rng.normal(0, np.sqrt(model.electronic_variance), light.shape)
    return model.line_integrals(counts)
