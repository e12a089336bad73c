"""Noise and resolution, from repeated scans of one object."""

import numpy as np

from frequencyct.evaluation.regions import noise_power_spectrum, radial_profile
from frequencyct.physics.geometry import Array

_PATCH_MM = 24.0


def repeat_spectrum(draws: Array, where: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Return the noise power spectrum of images (..., draw, row, column) inside the mask `where`.

    The noise is what differs between draws, so the object need not be uniform.
    """
    count, side = draws.shape[-3], max(2 * round(_PATCH_MM / pixel_mm / 2), 4)
    noise = (draws - draws.mean(-3, keepdims=True)) * np.sqrt(count / (count - 1))

    def patches(images: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(images, (side, side), (-2, -1))
        return windows[..., :: side // 2, :: side // 2, :, :]

    return noise_power_spectrum(patches(noise)[..., patches(where).all((-2, -1)), :, :], pixel_mm)


def deviation_of(spectrum: np.ndarray, pixel_mm: float) -> float:
    return float(np.sqrt(spectrum.mean()) / pixel_mm)


def transfer_function(
    seen: np.ndarray, true: np.ndarray, pixel_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies in 1/mm, and the fraction of the signal that is kept at each.

    `seen` and `true` are square patches (insert, row, column). The fraction is the least-squares
    gain from `true` to `seen` in each ring of frequencies, which noise does not bias.
    """
    theirs, ours = np.fft.fft2(true), np.fft.fft2(seen)
    frequency, cross = radial_profile((ours * theirs.conj()).real.sum(0), pixel_mm)
    power = radial_profile((np.abs(theirs) ** 2).sum(0), pixel_mm)[1]
    # A disc's spectrum has zeros, but a sum over three adjacent rings always bridges them.
    joined = [np.convolve(values, [1, 1, 1], "same") for values in (cross, power)]
    centre = np.convolve(frequency * power, [1, 1, 1], "same") / joined[1]
    return centre, joined[0] / joined[1]


def half_point(frequency: np.ndarray, transfer: np.ndarray) -> float:
    """Return the frequency at which the transfer function first falls to one half, or else NaN."""
    frequency, transfer = np.r_[0, frequency], np.r_[1, transfer]
    if not (below := np.flatnonzero(transfer < 0.5)).size:
        return np.nan
    around = [below[0], below[0] - 1]
    return float(np.interp(0.5, transfer[around], frequency[around]))
