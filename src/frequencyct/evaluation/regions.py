"""Image quality without a reference: SNR, CNR and the noise power spectrum of marked regions."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, minimum_filter, uniform_filter

from frequencyct.physics.geometry import Array


class Square(NamedTuple):
    """A square region of an image.

    Its centre, measured from the top left, and its side are fractions of the image's side.
    """

    row: float
    column: float
    size: float

    def slices(self, pixels: int) -> tuple[slice, slice]:
        side = min(max(round(self.size * pixels), 4), pixels)
        top, left = (min(max(round(at * pixels - side / 2), 0), pixels - side) for at in self[:2])
        return slice(top, top + side), slice(left, left + side)

    def cut(self, image: Array) -> Array:
        return image[self.slices(len(image))]


def find_regions(attenuation: Array, size: float = 0.05) -> tuple[Square, Square]:
    """Choose a signal region and a background region, and return them in that order.

    The background is the most uniform square in the object. The signal is the nearly uniform square
    whose mean differs most from the background's.
    """
    pixels = len(attenuation)
    side = max(round(size * pixels), 4)
    smooth = gaussian_filter(attenuation.astype(np.float64), side / 10)
    mean = uniform_filter(smooth, side)
    roughness = uniform_filter(smooth**2, side) - mean**2
    inside = minimum_filter(smooth, side, mode="constant") > 0.3 * np.quantile(smooth, 0.95)
    places = np.flatnonzero(inside if inside.any() else ~inside)
    flat = places[np.argsort(roughness.flat[places])[: len(places) // 8 + 1]]
    signal = flat[np.argmax(np.abs(mean.flat[flat] - mean.flat[flat[0]]))]
    first, second = (
        Square(at // pixels / pixels, at % pixels / pixels, size) for at in (signal, flat[0])
    )
    return first, second


def snr_and_cnr(attenuation: Array, signal: Square, background: Square) -> tuple[float, float]:
    """Return the SNR and CNR of an image in which air is zero.

    They are the signal's mean and its contrast with the background, each divided by the
    background's standard deviation.
    """
    level, around = signal.cut(attenuation).mean(), background.cut(attenuation)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(level / around.std()), float(abs(level - around.mean()) / around.std())


def noise_power_spectrum(noise: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Return the noise power spectrum of square patches (..., row, column).

    Its unit is the patches' unit squared times mm², and it integrates to their variance.
    """
    side = noise.shape[-1]
    centred = noise - noise.mean((-2, -1), keepdims=True)
    power = np.abs(np.fft.fft2(centred)) ** 2 * (pixel_mm / side) ** 2
    return power.reshape(-1, side, side).mean(0)


def radial_profile(spectrum: np.ndarray, pixel_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """Return radial frequencies in 1/mm, and the mean of the spectrum at each.

    The frequencies run from the first one above zero to the Nyquist frequency.
    """
    side = len(spectrum)
    index = np.fft.fftfreq(side, 1 / side)
    ring = np.hypot(index[:, None], index).round().astype(int).ravel()
    rings = np.arange(1, side // 2 + 1)
    return rings / (side * pixel_mm), np.bincount(ring, spectrum.ravel())[rings] / np.bincount(
        ring
    )[rings]
