"""Converting the counts of a detector row to line integrals."""

import numpy as np
from scipy import ndimage

from frequencyct.physics.geometry import Array, Mask

_LEAST_TRANSMISSION = 1e-6
_MOST_LINE_INTEGRAL = 40


def edge_levels(sinogram: Array) -> tuple[float, float]:
    """Return the median value at each end of the detector, where rays usually miss the object."""
    width = max(sinogram.shape[-1] // 50, 2)
    return float(np.median(sinogram[..., :width])), float(np.median(sinogram[..., -width:]))


def line_integrals(counts: Array, flat: Array | None = None, dark: Array | None = None) -> Array:
    """Correct counts (view, channel) by the mean flat and dark, mend dead pixels, take the log.

    Without a flat, the open beam is taken from the brighter end of the detector.
    """
    offset = np.zeros(counts.shape[1], np.float32) if dark is None else dark
    signal = counts - offset
    if flat is None:
        beam = np.full(counts.shape[1], max(edge_levels(signal)), np.float32)
        if signal.mean() > 1.1 * beam[0]:
            raise ValueError(
                "its middle is brighter than its edges, so these are not counts with an open beam "
                "beside the object: give a flat, or say `values: line_integrals`"
            )
    else:
        beam = flat - offset
    dead = (beam <= 0.05 * ndimage.median_filter(beam, 15, mode="mirror").clip(0)) | _stuck(counts)
    transmission = np.divide(signal, beam, np.zeros_like(signal), where=~dead)
    lit = transmission > 0
    if lit.mean() < 0.5 or not lit.any(1).all():
        raise ValueError("a whole view, or most of the counts or flat, is not above the dark level")
    if np.median(transmission) > 2:
        raise ValueError("the counts are far above the flat, so the two do not belong together")
    floor = max(transmission[lit].min(), _LEAST_TRANSMISSION)
    filled = _interpolate(transmission, ~lit)
    # A zero among dim neighbours is a ray that no photon got through, not a fault.
    filled[~lit & ~dead & (filled < 10 * floor)] = floor
    return -np.log(np.maximum(filled, floor)).astype(np.float32)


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
    filled, channels = values.copy(), np.arange(values.shape[1])
    for view in np.flatnonzero(bad.any(1)):
        good = ~bad[view]
        filled[view] = np.interp(channels, channels[good], values[view, good])
    return filled


def check_line_integrals(sinogram: Array) -> None:
    """Refuse values that cannot be -ln(transmission), as noise depends on their absolute scale."""
    low, high = float(sinogram.min()), float(sinogram.max())
    if not np.isfinite([low, high]).all():
        raise ValueError("the sinogram holds NaN or infinite values")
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
