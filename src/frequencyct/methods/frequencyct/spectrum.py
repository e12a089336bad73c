"""What FrequencyCT reads off a sinogram: its noise floor, its anchor and its object's thickness."""

import numpy as np
import torch
from torch import Tensor

_RINGS = 100


def frequency_radius(sinogram: Tensor) -> Tensor:
    """Each real-FFT coefficient's distance from zero, with Nyquist at one on both axes."""
    views = torch.fft.fftfreq(sinogram.shape[0], 0.5, device=sinogram.device)
    channels = torch.fft.rfftfreq(sinogram.shape[1], 0.5, device=sinogram.device)
    return torch.hypot(views[:, None], channels)


def ring_power(coefficients: Tensor, radius: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Radii up to Nyquist, and the mean power of a unitary transform at each."""
    rings = min(_RINGS, radius.shape[0] // 2, radius.shape[1] - 1)
    ring = (radius * rings).long().flatten()
    power = (coefficients.real.square() + coefficients.imag.square()).flatten().double()
    mean = ring.bincount(power)[:rings] / ring.bincount()[:rings].clamp(min=1)
    return (np.arange(rings) + 0.5) / rings, mean.numpy(force=True)


def crossing_radius(coefficients: Tensor, radius: Tensor, level: float) -> float:
    """The radius at which the spectrum first falls to this power."""
    radii, power = ring_power(coefficients, radius)
    return float(np.interp(-level, -np.minimum.accumulate(power), radii))


def noise_floor(sinogram: Tensor) -> float:
    """The mean noise variance, from the finest diagonal detail, where there is little signal."""
    return float(sinogram.diff(2, 0).diff(2, 1).square().mean()) / 36


def typical_thickness(sinogram: Tensor) -> float:
    """The median line integral among the rays that meet the object."""
    values = sinogram.flatten()[:: sinogram.numel() // 20_000 | 1]
    inside = values[values > 0.02 * values.quantile(0.99)]
    return float(inside.median()) if len(inside) else 0.0
