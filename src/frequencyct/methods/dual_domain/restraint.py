"""Holding the network's change to what the noise can account for.

A network can err on a slice that is unlike those it was fitted to. These steps need no knowledge of
the truth, and bound that error in every neighbourhood and band of frequencies.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage
from scipy.ndimage import gaussian_filter

from frequencyct.physics.geometry import Array

_WINDOW, _HOP = 16, 8
_TAPER = np.outer(*[np.sin(np.pi * (np.arange(_WINDOW) + 0.5) / _WINDOW)] * 2).astype(np.float32)
_TOLERANCE = 1.8
"""A change does harm once its power is over twice that of the noise which it removes."""
_CLEAR_OF_THE_REST, _CLEAR_OF_NOISE = 2.2, 4.0  # In standard deviations.
_TINY = np.float32(1e-30)


def _local_spectra(image: Array) -> np.ndarray:
    widths = [(_HOP, _WINDOW - 1 - (side - 1) % _HOP) for side in image.shape]
    windows = sliding_window_view(np.pad(image, widths, "reflect"), _TAPER.shape)
    return fft.rfft2(windows[::_HOP, ::_HOP] * _TAPER)


def _assembled(spectra: np.ndarray, shape: tuple[int, ...]) -> Array:
    rows, columns = spectra.shape[:2]
    parts = (fft.irfft2(spectra) * _TAPER).reshape(rows, columns, 2, _HOP, 2, _HOP)
    image = np.zeros((rows + 1, _HOP, columns + 1, _HOP), np.float32)
    for i, j in np.ndindex(2, 2):
        image[i : rows + i, :, j : columns + j] += parts[:, :, i, :, j].transpose(0, 2, 1, 3)
    whole = image.reshape(-1, (columns + 1) * _HOP)
    return whole[_HOP : _HOP + shape[0], _HOP : _HOP + shape[1]]


def _covariance(first: np.ndarray, second: np.ndarray) -> Array:
    modes = "nearest", "nearest", "wrap", "mirror"
    return ndimage.uniform_filter((first * second.conj()).real, 3, mode=modes)


def restrained(image: Array, removed: Array, probe: Array, probe_removed: Array) -> Array:
    """Return the part of `removed` that may safely be taken from the image.

    `probe` is fresh noise like the image's, and `probe_removed` is what the denoiser takes of it.
    Their covariance is the power of the noise in `removed` (Stein's lemma, as Ramani, Blu and Unser
    sample it). Where `removed` holds too little noise, it is scaled down. Each band's gain is then
    kept between zero and one, so that no contrast is reversed or raised.
    """
    noise = _covariance(_local_spectra(probe), _local_spectra(probe_removed))
    change, detail = _local_spectra(removed), _local_spectra(image - gaussian_filter(image, 4))
    change *= np.clip(_TOLERANCE * noise / (np.abs(_covariance(change, change)) + _TINY), 0, 1)
    loss = _covariance(change, detail) / (np.abs(_covariance(detail, detail)) + _TINY)
    return _assembled(change + (loss.clip(0, 1) - loss) * detail, image.shape)


def without_specks(removed: Array, image: Array, noise: Array) -> Array:
    """Take out of `removed` the small bright spots that are no noise, such as calcifications.

    They are so rare that a network learns to remove them, as that costs it next to nothing. A spot
    must stand clear of the rest of `removed`, and in the image be more than the `noise` draws
    (draw, row, column) could make.
    """

    def spots(x: Array) -> Array:
        return gaussian_filter(x, 1.0, axes=(-2, -1)) - gaussian_filter(x, 2.5, axes=(-2, -1))

    def beyond(values: Array, power: Array, deviations: float) -> Array:
        return np.clip(2 * (values / np.sqrt(power + _TINY) - deviations), 0, 1)

    lost, by_chance = gaussian_filter(removed, 0.9), np.mean(spots(noise) ** 2, 0)
    found = beyond(lost, gaussian_filter(lost**2, 7), _CLEAR_OF_THE_REST)
    found *= beyond(spots(image), gaussian_filter(by_chance, 10), _CLEAR_OF_NOISE)
    share = gaussian_filter(ndimage.maximum_filter(found, 3), 0.5)
    return removed - share * gaussian_filter(removed, 0.5)
