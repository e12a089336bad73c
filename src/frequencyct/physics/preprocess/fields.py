"""Averaging one detector row's flat and dark frames, without those that went wrong."""

import numpy as np
from scipy import ndimage

from frequencyct.physics.geometry import Array, Mask

_LIT = 0.01  # A dark that is above the darkest by this share of the beam has seen some of it.
_DIM = 0.5  # A flat with less than this share of the usual beam saw a shutter or the sample.
_FLICKER = 0.08  # The level of a good flat lies this near to that of the others.
_SHADOW = 0.03  # A flat may differ in shape from the others by this share of the beam.
_OUTLIER = 6.0  # In standard deviations.


def mean_dark(darks: Array, lit_level: float) -> tuple[Array, int]:
    """Return the mean of the good darks (frame, channel), and how many are not good.

    `lit_level` is the mean count with the beam on.
    """
    good = _recorded(darks, np.any(darks != 0, 1))
    levels = _finite_mean(darks)
    darkest = levels[good].min()
    jitter = np.diff(_filled(darks[good])).std(1).min() / np.sqrt(darks.shape[1])
    good &= levels - darkest <= max(_LIT * (lit_level - darkest), _OUTLIER * jitter)
    return _mean(darks[good]), int(np.sum(~good))


def mean_flat(flats: Array, dark: Array) -> tuple[Array, int]:
    """Return the mean of the good flats (frame, channel), and how many are not good."""
    good = _recorded(flats, np.ptp(_filled(flats), axis=1) > 0)
    beams = _filled(flats - dark)
    levels = beams.mean(1)
    usual = np.quantile(levels[good], 0.75, method="higher")
    if usual > 0:
        good &= levels >= _DIM * usual
        # A beam may fade between two sets of flats, but a few that differ are wrong.
        odd = good & (np.abs(levels / np.median(levels[good]) - 1) > _FLICKER)
        good &= ~odd | (3 * odd.sum() > good.sum())
        good[good] = ~_shadowed(beams[good] / usual)
    return _mean(flats[good]), int(np.sum(~good))


def _shadowed(beams: Array) -> Mask:
    """Mark the flats, given as shares of the usual beam, in which something dims a part of it."""
    width = max(beams.shape[1] // 32, 3)
    shapes = ndimage.uniform_filter1d(ndimage.median_filter(beams, (1, 5)), width).clip(0) + 0.05
    ratios = shapes / np.quantile(shapes, 0.75, 0, method="higher")
    depths = np.quantile(ratios, 0.9, 1) - np.quantile(ratios, 0.02, 1)
    noise = np.diff(beams - beams.mean(0)).std(1).min() / np.sqrt(width)
    return depths > max(_SHADOW, _OUTLIER * noise, 3 * np.quantile(depths, 0.5, method="lower"))


def lit_level(frames: Array) -> float:
    """Return the mean count of the brighter frames."""
    return float(np.quantile(_finite_mean(frames), 0.75, method="higher"))


def _recorded(frames: Array, has_data: Mask) -> Mask:
    """Mark the frames that are not NaN and, if most of them have data, those that do."""
    finite = np.isfinite(frames).mean(1) > 0.5
    if 2 * np.sum(finite & has_data) > finite.sum():
        return finite & has_data
    return finite if finite.any() else ~finite


def _finite_mean(frames: Array) -> Array:
    finite = np.isfinite(frames)
    return np.sum(frames, 1, where=finite) / np.maximum(finite.sum(1), 1)


def _filled(frames: Array) -> Array:
    return np.where(np.isfinite(frames), frames, _finite_mean(frames)[:, None]).astype(np.float32)


def _mean(frames: Array) -> Array:
    """Average each channel without its zingers. A channel that is never finite gives NaN."""
    kept, values = np.isfinite(frames), _filled(frames)
    if len(frames) > 1:
        middle = np.quantile(values, 0.5, 0, method="lower")
        excess = values - middle
        excess -= np.median(excess, 1, keepdims=True)
        spread = ndimage.median_filter(np.abs(excess).mean(0), 31, mode="mirror")
        deviation = 1.25 * spread * len(frames) / (len(frames) - 1)
        kept &= excess <= _OUTLIER * deviation + 0.02 * np.abs(middle)
    with np.errstate(invalid="ignore"):
        return (np.sum(values, 0, where=kept, dtype=float) / kept.sum(0)).astype(np.float32)
