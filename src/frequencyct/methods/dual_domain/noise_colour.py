"""Finding that a sinogram holds less noise than its model says, as behind a blurring detector."""

import math

import numpy as np
from scipy import fft
from scipy.signal.windows import hann

from frequencyct.physics.geometry import Array

_WINDOW, _ORDER = 16, 4  # Channels; and of the difference between views that removes the object.
_FEWEST_WINDOWS = 100
_STARVED = 0.01  # Above this variance the model itself is rough.
_AGREES = 0.85


def _power_over_model(sinogram: Array, variance: Array, where: np.ndarray) -> np.ndarray:
    """By frequency along the detector. What is left of the object can only raise it."""
    middle, whole = slice(_ORDER // 2, -_ORDER // 2), sinogram.shape[1] // _WINDOW * _WINDOW
    rays = np.diff(sinogram, _ORDER, 0) / np.sqrt(math.comb(2 * _ORDER, _ORDER) * variance[middle])
    usable = (where & (variance < _STARVED))[middle, :whole].reshape(-1, _WINDOW).all(1)
    if usable.sum() < _FEWEST_WINDOWS:
        return np.ones(2)
    taper = hann(_WINDOW, sym=False)
    parts = fft.rfft(rays[:, :whole].reshape(-1, _WINDOW)[usable] * taper) / np.linalg.norm(taper)
    # The medians of χ²/k: the first and last coefficients are real, and the others complex.
    usual = np.pad(np.full(_WINDOW // 2 - 1, math.log(2)), 1, constant_values=0.455)
    return np.median(np.abs(parts) ** 2, 0) / usual


def no_noisier_than(sinogram: Array, variance: Array, where: np.ndarray, white: Array) -> Array:
    """Filter `white` draws (draw, view, channel) down to the noise of the rays in `where`.

    A network that is trained on more noise than there is overshoots, which is far worse than
    leaving some. Where the sinogram agrees with `variance`, or exceeds it, nothing changes.
    """
    power = _power_over_model(sinogram, variance, where)
    if power.min() > _AGREES:
        return white
    channels = white.shape[-1]
    gain = np.interp(fft.rfftfreq(channels), np.linspace(0, 0.5, len(power)), power.clip(max=1))
    return fft.irfft(np.sqrt(gain, dtype=np.float32) * fft.rfft(white), channels)
