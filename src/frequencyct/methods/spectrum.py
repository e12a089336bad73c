"""What FrequencyCT reads off a sinogram: where the object is, its noise floor and its anchor."""

import numpy as np
from scipy import fft

from frequencyct.physics.geometry import Array

_RINGS = 100


def frequency_radius(shape: tuple[int, ...]) -> Array:
    """Each real-FFT coefficient's distance from zero, with Nyquist at one on both axes."""
    views, channels = 2 * fft.fftfreq(shape[0]), 2 * fft.rfftfreq(shape[1])
    return np.hypot(views[:, None], channels, dtype=np.float32)


def ring_power(sinogram: Array) -> tuple[np.ndarray, np.ndarray]:
    """Radii up to Nyquist and the mean power at each, scaled so that white noise has its variance."""
    rings = min(_RINGS, min(sinogram.shape) // 2)
    power = np.abs(fft.rfft2(sinogram, norm="ortho")).ravel() ** 2
    ring = (frequency_radius(sinogram.shape) * rings).astype(int).ravel()
    mean = np.bincount(ring, power)[:rings] / np.maximum(np.bincount(ring)[:rings], 1)
    return (np.arange(rings) + 0.5) / rings, mean


def noise_floor(sinogram: Array) -> float:
    """The mean noise variance, from the finest diagonal detail, where there is little signal."""
    detail = np.diff(np.diff(sinogram, 2, axis=0), 2, axis=1)
    return float(np.mean(detail**2)) / 36


def crossing_radius(sinogram: Array, level: float) -> float:
    """The radius at which the spectrum first falls to this power."""
    radii, power = ring_power(sinogram)
    falling = np.minimum.accumulate(power)
    return float(np.interp(-level, -falling, radii))


def typical_thickness(sinogram: Array) -> float:
    """The median line integral among the rays that meet the object."""
    values = sinogram.ravel()[:: max(sinogram.size // 100_000, 1) | 1]
    inside = values[values > 0.02 * np.quantile(values, 0.99)]
    return float(np.median(inside)) if inside.size else 0.0
