"""Noise models for data that come without one."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize, stats

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.backends import projector

_MOST_PHOTONS = 1e12  # For data in which no noise can be found.
_PATCH = 8
_FLATTEST = 25  # Percentile of the patches: those above it may hold edges.
_BANDS = 8


def _patches(image: NDArray[np.floating]) -> NDArray[np.float64]:
    windows = np.lib.stride_tricks.sliding_window_view(image, (_PATCH, _PATCH))
    return windows[:: _PATCH // 2, :: _PATCH // 2].reshape(-1, _PATCH**2).astype(np.float64)


def _roughness(patches: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each patch's deviation from the plane that fits it."""
    plane, _ = np.linalg.qr(
        np.c_[np.ones(_PATCH**2), np.indices((_PATCH, _PATCH)).reshape(2, -1).T]
    )
    return (patches - patches @ plane @ plane.T).std(1)


def photons_like_image(
    attenuation: Array, sinogram: Array, geometry: Geometry, mu_water: float, device: str = "cpu"
) -> float:
    """The photons a ray at which FBP of this sinogram would be as noisy as its image is.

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
        return _MOST_PHOTONS
    draw = np.random.default_rng(0).standard_normal(sinogram.shape, np.float32)
    one_photon = projector(geometry, device).fbp(draw * np.exp(np.minimum(sinogram, 30) / 2))
    simulated = np.percentile(_roughness(_patches(one_photon)[chosen]), _FLATTEST)
    return float(np.clip((simulated / level) ** 2, 1, _MOST_PHOTONS))


def noise_of_sinogram(sinogram: Array) -> NoiseModel:
    """Fit variance = e^p / photons + electronic · (e^p / photons)² to line integrals p.

    Second differences along views and then channels cancel the object, stripes and changes of
    the source's output. Their robust variance is measured in bands of equally many rays.
    """
    stack = sinogram.reshape(-1, *sinogram.shape[-2:]).astype(np.float64)
    residual = (np.diff(np.diff(stack, 2, axis=1), 2, axis=2) / 6).ravel()
    level = ndimage.uniform_filter(stack, (1, 5, 5))[:, 1:-1, 1:-1].ravel()
    # Clipped or masked rays show no noise, and photon starvation hides it.
    order = np.flatnonzero(residual)
    if len(order) < 16 * _BANDS:
        return NoiseModel(_MOST_PHOTONS, 0.0)
    bands = np.array_split(order[np.argsort(level[order])], _BANDS)
    growth = np.exp([np.median(level[band]) for band in bands])
    variance = np.array(
        [(np.median(np.abs(residual[band])) / stats.norm.ppf(0.75)) ** 2 for band in bands]
    )
    relative = np.c_[growth, growth**2] / variance[:, None]
    (linear, square), _ = optimize.nnls(relative, np.ones(_BANDS))
    # Where electronic noise dominates, the photon count is not determined; bound it.
    linear = max(linear, 0.1 * (variance / growth).min())
    photons = float(np.clip(1 / linear, 1, _MOST_PHOTONS))
    return NoiseModel(photons, float(square * photons**2))
