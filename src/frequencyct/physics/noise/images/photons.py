"""Measuring how noisy an image is, as the photon count of a scan that would be as noisy."""

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.model import NOISELESS_PHOTONS
from frequencyct.physics.projection.base import Projector

_PATCH = 8
_FLATTEST = 25  # A percentile of the patches. Those above it may hold edges.


def _patches(image: NDArray[np.floating]) -> NDArray[np.float64]:
    windows = np.lib.stride_tricks.sliding_window_view(image, (_PATCH, _PATCH))
    return windows[:: _PATCH // 2, :: _PATCH // 2].reshape(-1, _PATCH**2).astype(np.float64)


def _roughness(patches: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each patch's standard deviation about the plane that fits it."""
    plane, _ = np.linalg.qr(
        np.c_[np.ones(_PATCH**2), np.indices((_PATCH, _PATCH)).reshape(2, -1).T]
    )
    return (patches - patches @ plane @ plane.T).std(1)


def photons_like_image(
    attenuation: Array, sinogram: Array, physics: Projector, mu_water: float
) -> float:
    """Find the photons per ray at which FBP of this sinogram would be as noisy as its image is.

    One statistic, the roughness of the flattest patches of tissue, is taken of the image and of
    the FBP of simulated noise. A patch spans several pixels, because a scanner's kernel leaves
    little noise between adjacent ones.
    """
    patches = _patches(attenuation)
    roughness = _roughness(patches)
    varying = roughness > 1e-5 * mu_water
    tissue = patches.min(1) > 0.1 * mu_water
    tissue &= patches.mean(1) > 0.7 * mu_water
    chosen = tissue if tissue.sum() >= _PATCH else varying
    level = np.percentile(roughness[chosen], _FLATTEST) if chosen.any() else 0
    if level <= 1e-5 * mu_water:
        return NOISELESS_PHOTONS
    draw = np.random.default_rng(0).standard_normal(sinogram.shape, np.float32)
    one_photon = physics.fbp(draw * np.exp(np.minimum(sinogram, 30) / 2))
    simulated = np.percentile(_roughness(_patches(one_photon)[chosen]), _FLATTEST)
    return float(np.clip((simulated / level) ** 2, 1, NOISELESS_PHOTONS))
