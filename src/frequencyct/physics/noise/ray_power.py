"""The power of a sinogram's fastest changes from view to view, in cells.

An object moves smoothly through the views, while noise is new in each. So a high-order difference
between views holds noise, and little else. It also cancels stripes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from frequencyct.physics.blurs import averaged, correlated
from frequencyct.physics.geometry import Array

BANDS = 8
"""The bands of frequency along the detector. They lie at 1/16, 2/16 ... 8/16 cycles a channel."""
_WINDOW = 32  # Channels.
_FEWEST_VIEWS, _MOST_BLOCKS = 12, 60
_ORDER = 12  # Of the differences between views.
_SUSPECT, _SHARP = 1.5, 3.0  # Ratios of power at which trust is halved.

Values = NDArray[np.float64]


class Cells(NamedTuple):
    """Each cell spans a few views and a window of channels. The first axis runs over the cells."""

    power: Values
    """The power (cell, band) of the fast changes in the counts, over the counts themselves."""
    trust: Values
    """How sure it is, from 0 to 1, that each of those powers is the noise's alone."""
    counts: Values
    """The harmonic mean of the counts."""
    line_integral: Values
    view: Values
    channel: Values


def _bands(taper: Array) -> tuple[Array, Values]:
    """Return tapered waves (channel, wave), and the weights (wave, band) that average their power.

    The bands leave out the lowest frequencies, at which the source's flicker lies.
    """
    frequency = np.arange(2, _WINDOW // 2 + 1)
    waves = (
        np.exp(2j * np.pi * np.outer(np.arange(len(taper)), frequency) / _WINDOW) * taper[:, None]
    )
    waves -= np.outer(taper, waves.sum(0)) / taper.sum()
    basis = np.c_[waves.real, waves.imag].astype(np.float32)
    share = np.maximum(1 - np.abs(frequency[:, None] / 2 - np.arange(1, BANDS + 1)), 0)
    share = np.r_[share, share]
    share /= np.sum(basis**2, 0) @ share
    return basis, share


def cells_of(sinogram: Array, photons: Values | float) -> Cells | None:
    """Measure one slice, given a guess at each ray's photons. Return None if it is too small.

    Cells with clipped or masked rays are left out, since those show no noise.
    """
    views, channels = sinogram.shape
    reach = _ORDER if views >= 4 * _ORDER else 4
    inner = slice(reach // 2, -reach // 2)
    length = min(max(_FEWEST_VIEWS, math.ceil(views / _MOST_BLOCKS)), views - reach)
    if length < 2:
        return None
    width = min(_WINDOW, channels)
    blocks, taper = (views - reach) // length, np.hanning(width + 2)[1:-1].astype(np.float32)
    (basis, share), transmission = _bands(taper), np.exp(-sinogram)
    expected = averaged(transmission, 5, 3)[inner] + np.float32(1e-20)
    guess = np.broadcast_to(np.asarray(photons, np.float32), sinogram.shape)[inner]
    scale = np.sqrt(guess / expected)

    def windows(rays: NDArray[np.generic]) -> NDArray[np.generic]:
        cut = sliding_window_view(rays[: blocks * length], width, 1)[:, :: width // 2]
        return cut.reshape(blocks, length, -1, width)

    def mean(rays: NDArray[np.generic]) -> Values:
        sums = rays[: blocks * length].reshape(blocks, length, channels).mean(1)
        weights = taper**2 / np.sum(taper**2)
        return (sliding_window_view(sums, width, 1)[:, :: width // 2] @ weights).ravel()

    def power(sums: int) -> Values:
        """Each difference that is replaced by a sum lets slower changes pass."""
        kernel = np.poly([1] * (reach - sums) + [-1] * sums)
        weights = (kernel / np.linalg.norm(kernel)).astype(np.float32)
        change = correlated(transmission, weights, np.ones(1, np.float32))[inner]
        parts = np.ascontiguousarray(windows(change * scale)) @ basis
        return (np.square(parts).mean(1) @ share).reshape(-1, BANDS)

    view, channel = np.meshgrid(
        reach / 2 + length * (np.arange(blocks) + 0.5) - 0.5,
        np.arange(0, channels - width + 1, width // 2) + (width - 1) / 2,
        indexing="ij",
    )
    fast, slower, slowest = power(0), power(reach // 4), power(reach - 2)
    stuck = np.diff(sinogram, 2, 0)[reach // 2 - 1 : 1 - reach // 2] == 0
    kept = (mean(stuck) < 0.05) & (fast.min(1) > 0)
    grids = (x.reshape(blocks, -1, BANDS) for x in (fast, slower, slowest))
    trust = _trust(*grids).reshape(-1, BANDS)
    counts, level = 1 / mean(1 / (guess * expected)), mean(sinogram[inner])
    measures = fast, trust, counts, level, view.ravel(), channel.ravel()
    return Cells(*(x[kept].astype(np.float64) for x in measures))


def _trust(fast: Values, slower: Values, slowest: Values) -> Values:
    """Distrust cells (view, channel, band) whose power does what only an object's would.

    Noise is as strong in fast changes as in slow ones, and a detector's blur can only weaken it
    towards finer bands. An edge that is too sharp for the channels flickers just like noise, but
    shows in the fine bands of the slowest changes.
    """
    edges = slowest[..., BANDS // 2 :].sum(2) / (fast[..., BANDS // 2 :].sum(2) + 1e-100)
    fast, slower = (
        ndimage.correlate(x, np.ones((3, 3, 1)), mode="nearest") + 1e-100 for x in (fast, slower)
    )
    excess = np.maximum(fast, slower) / np.minimum.accumulate(fast, 2)
    doubt = (excess.clip(max=1e3) / _SUSPECT) ** 12 + (edges.clip(max=1e6)[..., None] / _SHARP) ** 4
    return 1 / (1 + doubt)
