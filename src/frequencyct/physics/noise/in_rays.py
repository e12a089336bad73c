"""Estimating the noise model of a measured sinogram."""

import numpy as np
from scipy import ndimage, optimize, stats

from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.model import NOISELESS_PHOTONS, NoiseModel

_BANDS = 8


def noise_of_slices(sinograms: Array) -> NoiseModel:
    """Estimate the noise of each slice of a stack (slice, view, channel) from that slice alone."""
    return NoiseModel.join([noise_of_sinogram(sinogram) for sinogram in sinograms])


def noise_of_sinogram(sinogram: Array) -> NoiseModel:
    """Fit variance = e^p / photons + electronic · (e^p / photons)² to one slice's line integrals p.

    Second differences along views and then channels cancel the object, stripes and changes of
    the source's output. Their robust variance is measured in bands of equally many rays.
    """
    rays = sinogram.astype(np.float64)
    residual = (np.diff(np.diff(rays, 2, axis=0), 2, axis=1) / 6).ravel()
    level = ndimage.uniform_filter(rays, 5)[1:-1, 1:-1].ravel()
    # Clipped or masked rays show no noise, and photon starvation hides it.
    order = np.flatnonzero(residual)
    if len(order) < 16 * _BANDS:
        return NoiseModel(NOISELESS_PHOTONS, 0.0)
    bands = np.array_split(order[np.argsort(level[order])], _BANDS)
    growth = np.exp([np.median(level[band]) for band in bands])
    variance = np.array(
        [(np.median(np.abs(residual[band])) / stats.norm.ppf(0.75)) ** 2 for band in bands]
    )
    relative = np.c_[growth, growth**2] / variance[:, None]
    (linear, square), _ = optimize.nnls(relative, np.ones(_BANDS))
    # Where electronic noise dominates, the photon count is not determined; bound it.
    linear = max(linear, 0.1 * (variance / growth).min())
    photons = float(np.clip(1 / linear, 1, NOISELESS_PHOTONS))
    return NoiseModel(photons, float(square * photons**2))
