"""Drawing noise like that of an image whose scanner, dose and kernel are all unknown."""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter
from scipy.signal.windows import hann

from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.base import Projector

_PATCH = 16
_FLATTEST = 0.3  # The share of the tissue's patches that is taken to hold noise alone.
_LOWEST_RING = 2  # Below this frequency a patch holds anatomy too.
_EXPONENTS = (0.25, 0.5, 0.75, 1.0)

_ROW, _COLUMN = np.meshgrid(*[fft.fftfreq(_PATCH, 1 / _PATCH)] * 2, indexing="ij")
_RING = np.hypot(_ROW, _COLUMN).round()
_SECTOR = np.where(_RING > _LOWEST_RING, np.round(np.arctan2(_ROW, _COLUMN) * 4 / np.pi) % 4, -1)


def _patches(image: Array) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(image, (_PATCH, _PATCH))
    return windows[:: _PATCH // 2, :: _PATCH // 2].reshape(-1, _PATCH, _PATCH)


def _powers(image: Array, chosen: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Return the chosen patches' mean power (patch, band) in numbered bands of frequencies."""
    patches, taper = _patches(image)[chosen], np.outer(*[hann(_PATCH + 2)[1:-1]] * 2)
    level = np.average(patches, (1, 2), taper)[:, None, None]
    power = np.abs(fft.fft2((patches - level) * taper)) ** 2 + 1e-30
    return np.stack([power[:, bands == band].mean(1) for band in range(int(bands.max()) + 1)], 1)


def _unlikeness(draw: Array, image: Array, tissue: np.ndarray) -> float:
    """Measure how much the ratio of the two images' noise varies with place and direction."""
    rings = _powers(image, tissue, _RING)
    structure = rings[:, : _LOWEST_RING + 1].sum(1) / rings.sum(1)
    ratio = np.log(_powers(image, tissue, _SECTOR) / _powers(draw, tissue, _SECTOR))
    flat = ratio[structure <= np.median(structure)]
    return float(np.abs(flat - np.median(flat)).mean())


def _match_spectrum(draws: Array, image: Array, tissue: np.ndarray) -> Array:
    """Filter the draws until they have the spectrum that the image has in its flattest tissue."""
    drawn = np.stack([_powers(draw, tissue, _RING) for draw in draws])
    noisiness = drawn[:, :, _LOWEST_RING:].mean((0, 2))[:, None]
    measured, drawn = _powers(image, tissue, _RING) / noisiness, drawn / noisiness
    anatomy = measured[:, : _LOWEST_RING + 1].sum(1)
    flat = anatomy <= np.quantile(anatomy, _FLATTEST)
    gain = np.sqrt(np.median(measured[flat], 0) / np.median(drawn[:, flat], (0, 1)))
    gain[:_LOWEST_RING] = gain[_LOWEST_RING]
    ring = _PATCH * np.hypot(fft.fftfreq(image.shape[0])[:, None], fft.rfftfreq(image.shape[1]))
    response = np.interp(ring, range(len(gain)), gain).astype(np.float32)
    return fft.irfft2(response * fft.rfft2(draws), image.shape)


def _quietest(image: Array, where: np.ndarray) -> float:
    """Return the lower quartile of the standard deviation in small windows."""
    variance = (
        uniform_filter(image.astype(float) ** 2, 5) - uniform_filter(image.astype(float), 5) ** 2
    )
    return float(np.sqrt(max(np.quantile(variance[where], 0.25), 0)))


def noise_like_image(
    image: Array, sinogram: Array, physics: Projector, water: float, white: Array
) -> Array:
    """Turn each sinogram of `white` noise into noise like that of an image with the projection p.

    A ray's variance is taken to grow as exp(k·p). A bowtie filter and tube-current modulation
    make k less than one, so the k is chosen whose streaks are most like the image's. Where there
    is no tissue to measure the noise in, it is zero.
    """
    patches = _patches(image) if min(image.shape) >= _PATCH else np.zeros((0, 1, 1))
    tissue = (patches.mean((1, 2)) > 0.7 * water) & (np.ptp(patches, axis=(1, 2)) > 0)
    if not tissue.any():
        return np.zeros((len(white), *image.shape), np.float32)
    deviations = np.stack([np.exp(k * (sinogram - sinogram.max()) / 2) for k in _EXPONENTS])
    trials = physics.fbp(deviations * white[0])
    best = int(np.argmin([_unlikeness(trial, image, tissue) for trial in trials]))
    draws = np.concatenate([trials[best : best + 1], physics.fbp(deviations[best] * white[1:])])
    matched = _match_spectrum(draws, image, tissue)
    # Where every patch holds an edge, it passes for noise. Smaller patches fit between edges.
    inside = image > 0.7 * water
    return matched * min(_quietest(image, inside) / (_quietest(matched[0], inside) + 1e-30), 1)
