"""Mending zingers: rays that read far too bright because radiation struck the sensor itself."""

import numpy as np
from scipy import ndimage

from frequencyct.physics.blurs import averaged, greatest, least
from frequencyct.physics.geometry import Array

_LEAST_SCORE = 4.5
_FAINT, _FEW = 0.25, 0.02  # In a line integral, and as a share of the noise's power.
_GLARE = 1.4  # Of the open beam.
_WIDEST = 3  # Channels.
_SURROUNDINGS = (9, 15)  # Views and channels.
_VIEWS_AT_ONCE, _MARGIN = 96, 9
"""A block of views stays in the cache. Nothing beyond its margin affects it."""


def _adjacent(rays: Array) -> tuple[Array, Array]:
    return np.r_[rays[1:2], rays[:-1]], np.r_[rays[1:], rays[-2:-1]]


def _spikes(light: Array, usual: Array, path: int) -> tuple[Array, Array]:
    """Return each ray's height above its neighbours, and that height where no like peak is near."""
    peak = light - greatest(least(light, 1, _WIDEST + 2), 1, _WIDEST + 2)
    height = np.minimum(peak, light - np.maximum(*_adjacent(light)))
    moved = greatest(np.maximum(*_adjacent(peak)), 1, 2 * (_WIDEST + path) + 1)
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
    light, path = np.exp(-sinogram), _path(sinogram)
    (between, noise, raised, spiked), deepest = np.empty((4, *light.shape), np.float32), 0.0
    for first in range(0, len(light), _VIEWS_AT_ONCE):
        start, stop = max(first - _MARGIN, 0), first + _VIEWS_AT_ONCE
        part, own = light[start : stop + _MARGIN], slice(first - start, stop - start)
        middle = np.add(*_adjacent(part)) / 2
        change = np.abs(part - middle)
        usual = averaged(np.minimum(change, 3 * averaged(change, *_SURROUNDINGS)), *_SURROUNDINGS)
        usual += 0.005 * middle + np.float32(1e-30)
        (height, bright), (_, dark) = _spikes(part, usual, path), _spikes(-part, usual, path)
        between[first:stop], noise[first:stop] = middle[own], np.minimum(change / middle, 1)[own]
        raised[first:stop], spiked[first:stop] = (height / usual)[own], (bright / usual)[own]
        deepest = max(deepest, float((dark / usual)[own].max()))
    if not (cores := spiked > max(_LEAST_SCORE, 1.3 * deepest)).any():
        return sinogram
    struck = ndimage.binary_dilation(cores, np.ones((1, 3), bool), 2, mask=raised > 1)
    errors, noise_power = np.log(light[struck] / between[struck]), np.sum(noise[~struck] ** 2) / 1.5
    if errors.max(initial=0) < _FAINT and np.sum(errors**2) < _FEW * noise_power:
        return sinogram
    return np.where(struck, -np.log(between), sinogram)
