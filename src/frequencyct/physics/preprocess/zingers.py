"""Mending zingers: rays that read far too bright because radiation struck the sensor itself."""

import numpy as np
from scipy import ndimage

from frequencyct.physics.geometry import Array

_LEAST_SCORE = 4.5
_FAINT, _FEW = 0.25, 0.02  # In a line integral, and as a share of the noise's power.
_GLARE = 1.4  # Of the open beam.
_WIDEST = 3  # Channels.
_SURROUNDINGS = (9, 15)  # Views and channels.


def _adjacent(rays: Array) -> tuple[Array, Array]:
    return np.r_[rays[1:2], rays[:-1]], np.r_[rays[1:], rays[-2:-1]]


def _spikes(light: Array, usual: Array) -> tuple[Array, Array]:
    """Return each ray's height above its neighbours, and that height where no like peak is near."""
    peak = light - ndimage.grey_opening(light, (1, _WIDEST + 2))
    height = np.minimum(peak, light - np.maximum(*_adjacent(light)))
    moved = ndimage.maximum_filter1d(np.maximum(*_adjacent(peak)), 2 * (_WIDEST + _path(light)) + 1)
    return height, np.where(peak > np.maximum(1.5 * moved, 3 * (moved - 2 * usual)), height, 0)


def _path(rays: Array) -> int:
    """Return how many channels a detail may go in one view."""
    return round(np.pi / 2 * rays.shape[1] / len(rays))


def mend_zingers(sinogram: Array) -> Array:
    """Return one slice's line integrals (view, channel) with its zingers filled in."""
    return _without_narrow_peaks(_without_glare(sinogram))


def _without_glare(sinogram: Array) -> Array:
    """Fill in the rays that are far brighter than the open beam, for a few views at most.

    No object does that, so they may be of any width, and as many as they like.
    """
    light = np.exp(-sinogram)
    if light.max() <= _GLARE:
        return sinogram
    lasting = ndimage.median_filter(light, (5, 1), mode="mirror")
    # Zingers that overlap may fill most of five views.
    lowest = ndimage.minimum_filter1d(light, 5, 0, mode="mirror")
    lasting = np.where(lasting > _GLARE * np.maximum(lowest, 1), lowest, lasting)
    noise = 1.5 * np.median(np.abs(light - _adjacent(light)[0]) / np.sqrt(lasting + 1e-6))
    near = ndimage.maximum_filter1d(lasting, 4 * _path(light) + 3)
    glare = light > _GLARE * np.maximum(near, 1) + _LEAST_SCORE * noise
    bright = light > lasting + _LEAST_SCORE * noise * np.sqrt(lasting)
    struck = ndimage.binary_dilation(glare, np.ones((1, 3), bool), 2, mask=bright)
    return np.where(struck, -np.log(lasting), sinogram)


def _without_narrow_peaks(sinogram: Array) -> Array:
    """Fill in the narrow peaks that the views before and after them do not show.

    Noise and the object make such spikes too, but dark ones as well as bright. So a zinger must
    also be higher than the scan's dark spikes are deep. A slice with only a few faint ones is left
    as it is.
    """
    light = np.exp(-sinogram)
    between = np.mean(_adjacent(light), 0)
    change = np.abs(light - between)
    usual = ndimage.uniform_filter(change, _SURROUNDINGS)
    usual = ndimage.uniform_filter(np.minimum(change, 3 * usual), _SURROUNDINGS)
    usual = np.abs(usual) + 0.005 * between + np.float32(1e-30)
    (height, bright), (_, dark) = _spikes(light, usual), _spikes(-light, usual)
    cores = bright > max(_LEAST_SCORE, 1.3 * np.max(dark / usual)) * usual
    struck = ndimage.binary_dilation(cores, np.ones((1, 3), bool), 2, mask=height > usual)
    errors = np.log(light / between)[struck]
    noise_power = np.sum(np.minimum(change / between, 1) ** 2, where=~struck) / 1.5
    if errors.max(initial=0) < _FAINT and np.sum(errors**2) < _FEW * noise_power:
        return sinogram
    return np.where(struck, -np.log(between), sinogram)
