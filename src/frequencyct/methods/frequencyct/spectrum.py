"""FrequencyCT's measurements of a sinogram: the anchor's radius and the object's thickness."""

import numpy as np
import torch
from torch import Tensor

from frequencyct.methods.shared.rings import ring_means

_RINGS = 100


def frequency_radius(sinogram: Tensor) -> Tensor:
    """Return each real-FFT coefficient's radial frequency, with Nyquist at one on both axes."""
    views = torch.fft.fftfreq(sinogram.shape[0], 0.5, device=sinogram.device)
    channels = torch.fft.rfftfreq(sinogram.shape[1], 0.5, device=sinogram.device)
    return torch.hypot(views[:, None], channels)


def ring_power(coefficients: Tensor, radius: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return radii up to the Nyquist frequency, and a unitary transform's mean power at each."""
    rings = min(_RINGS, radius.shape[0] // 2, radius.shape[1] - 1)
    power = coefficients.real.square() + coefficients.imag.square()
    return (np.arange(rings) + 0.5) / rings, ring_means(power, (radius * rings).int(), rings)


def crossing_radius(coefficients: Tensor, radius: Tensor, level: float) -> float:
    """Return the radius at which the spectrum's power first falls to `level`."""
    radii, power = ring_power(coefficients, radius)
    return float(np.interp(-level, -np.minimum.accumulate(power), radii))


def typical_thickness(sinogram: Tensor) -> float:
    """Return the median line integral of the rays that meet the object."""
    values = sinogram.flatten()[:: sinogram.numel() // 20_000 | 1]
    inside = values[values > 0.02 * values.quantile(0.99)]
    return float(inside.median()) if len(inside) else 0.0
