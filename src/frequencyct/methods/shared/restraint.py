"""Holding a network's change to what the noise can account for.

A network can err on a slice that is unlike those it was fitted to. These steps need no knowledge of
the truth, and bound that error in every neighbourhood and band of frequencies.
"""

import numpy as np

from frequencyct.physics.blurs import blurred, correlated, extended
from frequencyct.physics.placement import Placed, beside, fft_library, library

_WINDOW, _HOP = 16, 8
_SINE = np.sin(np.pi * (np.arange(_WINDOW) + 0.5) / _WINDOW).astype(np.float32)
_TAPER = np.outer(_SINE, _SINE)[:, :, None, None]
_THREE = np.ones(3, np.float32)
_TOLERANCE = 1.8
"""A change does harm once its power is over twice that of the noise which it removes."""
_TINY = 1e-30
NUDGE = 0.1
"""The share of a noise draw that is added to see how much of such noise a network passes."""


def _local_spectra(image: Placed) -> Placed:
    """Return the spectra (down, across, row, column) of windows that overlap by half."""
    rows, columns = (
        np.pad(np.arange(side), (_HOP, _WINDOW - 1 - (side - 1) % _HOP), "reflect")
        for side in image.shape
    )
    blocks = image[rows][:, columns].reshape(len(rows) // _HOP, _HOP, -1, _HOP)
    blocks, join = library(image).moveaxis(blocks, (1, 3), (0, 1)), library(image).concatenate
    blocks = join([blocks[:, :, :-1], blocks[:, :, 1:]], 0)
    windows = join([blocks[..., :-1], blocks[..., 1:]], 1)
    return fft_library(image).rfft2(windows * beside(_TAPER, image), None, (0, 1))


def _assembled(spectra: Placed, shape: tuple[int, ...]) -> Placed:
    rows, columns = spectra.shape[2:]
    windows = fft_library(spectra).irfft2(spectra, None, (0, 1)) * beside(_TAPER, spectra)
    parts = windows.reshape(2, _HOP, 2, _HOP, rows, columns)
    blocks = sum(
        parts[i, :, j, :, 1 - i : rows - i, 1 - j : columns - j] for i, j in np.ndindex(2, 2)
    )
    whole = library(spectra).moveaxis(blocks, (0, 1), (1, 3)).reshape((rows - 1) * _HOP, -1)
    return whole[: shape[0], : shape[1]]


def _covariance(first: Placed, second: Placed) -> Placed:
    """Sum the products over the neighbouring windows and frequencies."""
    sums = correlated(
        first.real * second.real + first.imag * second.imag, _THREE, _THREE, ("edge", "edge")
    )
    for mode in "wrap", "reflect":
        wider = sums[extended(len(sums), 1, mode)]
        sums = (wider[:-2] + wider[1:-1] + wider[2:]).swapaxes(0, 1)
    return sums


def restrained(image: Placed, removed: Placed, probe: Placed, probe_removed: Placed) -> Placed:
    """Return the part of `removed` that may safely be taken from the image.

    `probe` is fresh noise like the image's, and `probe_removed` is what the denoiser takes of it.
    Their covariance is the power of the noise in `removed` (Stein's lemma, as Ramani, Blu and Unser
    sample it). Where `removed` holds too little noise, it is scaled down. Each band's gain is then
    kept between zero and one, so that no contrast is reversed or raised.
    """
    noise = _covariance(_local_spectra(probe), _local_spectra(probe_removed))
    change, detail = _local_spectra(removed), _local_spectra(image - blurred(image, 4))
    change *= (_TOLERANCE * noise / (_covariance(change, change) + _TINY)).clip(0, 1)
    loss = _covariance(change, detail) / (_covariance(detail, detail) + _TINY)
    return _assembled(change + (loss.clip(0, 1) - loss) * detail, image.shape)
