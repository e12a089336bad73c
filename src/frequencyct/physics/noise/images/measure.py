"""Measuring the noise of an image whose scanner, dose and kernel are all unknown.

Its power at a place and a frequency is taken to be

    spectrum(frequency) · streaks(place, direction) · level(place, sector).

The streaks follow from the object's thickness, the spectrum from the quietest patches, and the
level from the patches that the other two nearly explain.
"""

import numpy as np
from scipy import ndimage

from frequencyct.physics.geometry import Array, Mask
from frequencyct.physics.noise.images.floor import noise_floor
from frequencyct.physics.noise.images.patches import (
    CLIPPED,
    DIRECTIONS,
    Bins,
    PatchGrid,
    Values,
    patch_grid,
)
from frequencyct.physics.noise.images.streaks import Thickness
from frequencyct.physics.noise.images.texture import SECTORS, ZONES, Texture

_PATCH = 16
_SMALLEST_BOX = 64
_AIR = 0.4  # Of water's attenuation. Aerated lung lies below this too.
_MOST_CLIPPED = 0.8  # Air that is clipped up to this share of its pixels still shows its noise.
_LEAST_KURTOSIS = 2.0
_POOLING = (3.0, 1.5, 1.0, 0.7, 0.7)  # In patch sides: the level is refined from coarse to fine.


def _box(measured: Mask) -> tuple[slice, slice]:
    """Return the rows and columns that hold the measured pixels, with some room if they are few."""

    def extent(used: Mask) -> slice:
        first, last = np.flatnonzero(used if used.any() else ~used)[[0, -1]].tolist()
        spare = max(_SMALLEST_BOX - (last + 1 - first), 0)
        return slice(max(first - spare, 0), min(last + 1 + spare, len(used)))

    return extent(measured.max(1)), extent(measured.max(0))


def _telling(bins: Bins, spectrum: Values) -> Values:
    """Return weights for the bins that hold most of the noise and least of the anatomy."""
    fine = bins.ring >= 2
    weights = fine * bins.ring * np.minimum(4 * spectrum / spectrum[fine].max(), 1)
    return weights / weights.sum()


def _spectrum(power: Values, bins: Bins, rings: Values) -> Values:
    """Spread each ring's noise over its bins as the quiet patches spread their power."""
    even = rings[bins.ring] + 1e-9 * rings.max()
    excess = power @ (_telling(bins, even) / even)
    quiet = power[excess <= max(1.5, np.quantile(excess, 0.05))].mean(0) + 1e-30
    return even * np.where(bins.ring < 2, 1, quiet / (quiet @ bins.rings)[bins.ring])


def _levels(grid: PatchGrid, power: Values, spectrum: Values, headroom: float) -> Values:
    """Return the local factor (sector, row, column) on the noise, on the patches' grid.

    It follows the patches that seem to hold noise alone. It exceeds neither the headroom, nor the
    power that is there.
    """
    bins, ratio = grid.bins, (power / spectrum).astype(np.float32)
    zone = np.digitize(bins.ring / bins.side, ZONES)
    member = np.concatenate([bins.directions * (zone == z) for z in range(len(ZONES) + 1)])
    fine, telling = member * (bins.ring >= 2), _telling(bins, spectrum)
    sectors, share = (ratio @ fine.T / fine.sum(1)).T, member @ spectrum / spectrum.sum()
    level, finest = np.ones((len(member), *grid.listed.shape)), telling * (zone == len(ZONES))
    for width in _POOLING:
        left = ratio / (level[:, grid.listed].T @ member)
        # More power in the finest zone is more noise, and excuses more power in the others.
        lift = (left @ finest / finest.sum()).clip(1, headroom)
        excess, coarse = left @ telling / lift / 2, left[:, bins.ring == 1].mean(1) / lift**2 / 1.5
        doubt = excess.clip(max=100) ** 8 + coarse.clip(max=100) ** 3
        trust = (grid.kurtosis > _LEAST_KURTOSIS) / (1 + doubt)
        sums, total = grid.pooled(np.minimum(sectors, 4 * level[:, grid.listed]), trust, width)
        level = ((sums + 0.03 * level) / (total + 0.03)).clip(1e-6, 3 * headroom)
        level /= np.maximum(np.tensordot(share, level, 1) / headroom, 1)
    sums, total = grid.pooled(sectors, np.ones(len(power)), 1.0)
    return np.minimum(level, (sums + 1e-3) / (total + 1e-3))


def measure_texture(image: Array, measured: Mask, water: float) -> Texture:
    """Measure the noise of a square attenuation image, in the pixels that are marked as measured.

    The object must lie in the inscribed circle. Where no noise can be told from it, there is none.
    """
    box = _box(measured)
    none = Texture(box, np.zeros((1, 1)), np.zeros((SECTORS, 1, 1), np.float32), len(image))
    if len(image) < _PATCH:
        return none
    grid = patch_grid(image / np.float32(water), measured, _PATCH)
    if not (grid.clipped < CLIPPED).any():
        return none
    thickness, bins, in_air = Thickness(image), grid.bins, grid.brightest < _AIR
    contrast = thickness.best_contrast(grid)
    power = (grid.power / thickness.in_patches(grid, contrast)).astype(np.float64)
    usable = grid.clipped < np.where(in_air, _MOST_CLIPPED, CLIPPED)
    # Clipping a share c of Gaussian noise leaves about (1 - c)^1.7 of its power.
    unclipped = power[usable] / (1 - grid.clipped[usable, None]) ** 1.7
    floor = noise_floor(unclipped @ bins.rings, in_air[usable], grid.kurtosis[usable], bins.scatter)
    if floor.power.max() < 1e-12:
        return none
    spectrum, streaks = _spectrum(unclipped, bins, floor.power), thickness.variance(contrast)
    cells = ((np.indices(streaks.shape[1:]) + 0.5) * thickness.step - _PATCH / 2) / grid.stride
    # The stronger the streaks, the more the noise may vary in ways that they do not explain.
    headroom = 1 + floor.plain * (4 + 2 * float(np.exp(contrast)))
    factors = [
        streaks[sector % DIRECTIONS] * ndimage.map_coordinates(x, cells, order=1, mode="nearest")
        for sector, x in enumerate(_levels(grid, power, spectrum, headroom))
    ]
    spectrum = spectrum.reshape(_PATCH, _PATCH) * water**2
    return Texture(box, spectrum, np.array(factors, np.float32), thickness.step)
