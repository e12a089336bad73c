"""From the frames of one detector row, as they were recorded, to whole line integrals."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from frequencyct.physics.geometry import Array, Mask
from frequencyct.physics.preprocess.fields import lit_level, mean_dark, mean_flat
from frequencyct.physics.preprocess.repairs import Repairs
from frequencyct.physics.preprocess.views import spoilt_views

_LEAST_TRANSMISSION = 1e-6
_MOST_LINE_INTEGRAL = 40
_COLLIMATED = 0.004  # A channel with less than this share of the brightest flat has no beam.
_LEAST_LIT = 0.55  # Noise alone puts half of the rays above the dark level.
NO_BEAM = "most of its counts or its flat are NaN, or not above the dark level"


class Row(NamedTuple):
    """One detector row, with its faults filled in."""

    sinogram: Array
    """The line integrals (view, channel). They are all zero if the row saw no beam."""
    spoilt: Mask
    """The views that are blank or blocked in this row, and were interpolated from the others."""
    beam: Array | None
    """Each channel's share of the brightest one's photons, if there is a flat."""
    repairs: Repairs


def edge_levels(sinogram: Array) -> tuple[float, float]:
    """Return the median value at each end of the detector, where rays usually miss the object."""
    width = max(sinogram.shape[-1] // 50, 2)
    return float(np.median(sinogram[..., :width])), float(np.median(sinogram[..., -width:]))


def row_of_counts(counts: Array, flats: Array | None = None, darks: Array | None = None) -> Row:
    """Correct counts (view, channel) by the flats and darks (frame, channel), and take the log.

    Without a flat, the open beam is taken from the brighter end of the detector.
    """
    flats, darks = (None if field is None else np.atleast_2d(field) for field in (flats, darks))
    dark, bad_darks, bad_flats = np.zeros(counts.shape[1], np.float32), 0, 0
    if darks is not None:
        dark, bad_darks = mean_dark(darks, lit_level(counts if flats is None else flats))
    known = np.isfinite(counts) & np.isfinite(dark)
    signal = np.subtract(counts, dark, np.zeros(counts.shape, np.float32), where=known)
    blank = (np.mean(signal > 0, 1) < 0.1) | (known.mean(1) < 0.5) | _constant(counts)
    if blank.mean() > 0.5:
        return _without_beam(counts)
    if flats is None:
        beam = _beam_beside_the_object(signal[~blank])
    else:
        flat, bad_flats = mean_flat(flats, np.nan_to_num(dark))
        beam = np.nan_to_num(flat - dark)
    dead = _bad_flat(beam, signal[~blank].mean(0, np.float32)) | _stuck(counts[~blank])
    transmission = np.divide(signal, beam, np.zeros_like(signal), where=~dead)
    lit = transmission > 0
    blank |= ~lit.any(1)
    if not _has_beam(beam) or blank.mean() > 0.5 or lit[~blank].mean() < _LEAST_LIT:
        return _without_beam(counts)
    transmission[blank] = 1  # Blank views must not set the floor.
    row = _whole(*_logarithm(transmission, known & ~dead), blank)
    return row._replace(
        beam=None if flats is None else beam_profile(beam),
        repairs=row.repairs._replace(flats=bad_flats, darks=bad_darks),
    )


def _beam_beside_the_object(signal: Array) -> Array:
    level = max(edge_levels(signal))
    if signal.mean() > 1.1 * level:
        raise ValueError(
            "its middle is brighter than its edges, so these are not counts with an open beam "
            "beside the object: give a flat, or say `values: line_integrals`"
        )
    return np.full(signal.shape[1], level, np.float32)


def _logarithm(transmission: Array, working: Mask) -> tuple[Array, Mask]:
    """Return the line integrals, and the rays that had to be interpolated to get them."""
    lit = transmission > 0
    if lit.all():
        return -np.log(np.maximum(transmission, np.float32(_LEAST_TRANSMISSION))), ~lit
    floor = np.maximum(transmission[lit].min(), _LEAST_TRANSMISSION)
    filled = _interpolate(transmission, ~lit)
    # Where the neighbours' noise reaches zero, a zero is a ray that no photon got through.
    dim = filled < 10 * floor
    starved = ~lit & working & dim
    if starved.any():
        starved &= filled < 8 * np.mean(np.abs(filled - np.roll(filled, 1, 0)), where=dim)
    filled[starved] = floor
    return -np.log(np.maximum(filled, floor)), ~lit & ~starved


def row_of_line_integrals(values: Array) -> Row:
    """Fill in the NaN and infinite values, and the spoilt views, of a sinogram (view, channel)."""
    unknown = ~np.isfinite(values)
    blank = (unknown.mean(1) > 0.5) | _constant(values)
    if blank.mean() > 0.5:
        return _without_beam(values)
    row = _whole(_interpolate(values, unknown), unknown, blank)
    _check_line_integrals(row.sinogram)
    return row


def _without_beam(frames: Array) -> Row:
    empty = np.zeros(frames.shape, np.float32)
    return Row(empty, np.zeros(len(frames), bool), None, Repairs(rows=1))


def _whole(sinogram: Array, filled: Mask, blank: Mask) -> Row:
    spoilt = blank.copy()
    spoilt[~blank] = spoilt_views(sinogram[~blank])
    if spoilt.any():
        sinogram = _interpolate(sinogram.T, np.broadcast_to(spoilt, sinogram.T.shape)).T.copy()
    return Row(sinogram, spoilt, None, Repairs(rays=int(np.sum(filled | spoilt[:, None]))))


def _constant(frames: Array) -> Mask:
    """Mark the frames that are all of one value, in a scan whose other frames are noisy."""
    varying = np.mean(frames[:, 1:] != frames[:, :-1], 1)
    return (varying == 0) & (np.median(varying) > 0.5)


def _bad_flat(beam: Array, counts: Array) -> Mask:
    """Mark the channels whose flat is dead, or has a zinger that their mean counts do not share."""
    around = ndimage.median_filter(beam, 15, mode="mirror").clip(0)
    base = ndimage.grey_opening(beam, 5)
    alone = counts * base < 0.8 * beam * ndimage.grey_opening(counts, 5)
    struck = alone & (beam > 1.3 * np.maximum(base, around))
    return struck | (beam <= np.maximum(0.05 * around, _COLLIMATED * around.max()))


def _has_beam(beam: Array) -> bool:
    """Return whether the flat less the dark is more than noise."""
    return bool(np.median(beam) > 2 * np.median(np.abs(np.diff(beam))))


def beam_profile(beam: Array) -> Array:
    """Return each channel's share of the brightest one's photons, given the flat less the dark.

    A median filter takes out the gains of single channels, which say nothing of their photons.
    """
    smooth = ndimage.median_filter(beam, 9, mode="nearest")
    return np.clip(smooth / smooth.max(), 1e-4, 1) if smooth.max() > 0 else np.ones_like(smooth)


def _stuck(counts: Array) -> Mask:
    """Return a mask of the channels that never change although most of their neighbours do."""
    constant = np.ptp(counts, axis=0) == 0
    return constant & ~ndimage.median_filter(constant, 15, mode="mirror")


def _interpolate(values: Array, bad: Mask) -> Array:
    """Fill in the bad values from their neighbours along the last axis, where there are any."""
    filled, places = values.copy(), np.arange(values.shape[1])
    for line in np.flatnonzero(bad.any(1) & ~bad.all(1)):
        good = ~bad[line]
        filled[line] = np.interp(places, places[good], values[line, good])
    return filled


def _check_line_integrals(sinogram: Array) -> None:
    """Refuse values that cannot be -ln(transmission), as noise depends on their absolute scale."""
    low, high = float(sinogram.min()), float(sinogram.max())
    if high > _MOST_LINE_INTEGRAL or low < -_MOST_LINE_INTEGRAL / 4 or sinogram.mean() < -0.5:
        raise ValueError(
            f"values from {low:g} to {high:g} are not line integrals, -ln(counts / flat), which "
            "lie between 0 and about 15; for raw data say `values: counts`"
        )
    if np.allclose(edge_levels(sinogram), 1, atol=0.05) and sinogram.mean() < 0.95:
        raise ValueError(
            "its edges are near one and its middle is lower, so these are transmissions and not "
            "line integrals: say `values: counts`"
        )
