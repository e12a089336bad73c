"""What a method did to a slice, judged from the images before and after, with no reference.

Images are attenuation in any unit, with air at zero. NaN marks pixels that hold no measurement.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frequencyct.physics.blurs import blurred
from frequencyct.physics.geometry import Array
from frequencyct.physics.units import median_in, object_mask

STRUCTURE_LIMIT = 0.1
"""A result is flagged if more than this share of what was removed is structure."""
_TILE, _STRIDE, _AROUND = 4, 4, 16
"""A tile's side in pixels. Then, in tiles, the steps and the side of the neighbourhoods."""
_QUIETEST, _ALLOWED = 0.05, 6.0
"""Noise alone seldom gives a tile this many times the variance of the quietest tiles around it."""
_FAINT = 1e-3  # A change of about this share of the object's attenuation, 1 HU, counts for little.
_FLAT_SHARE, _FLAT_SPREAD, _MOST_PATCHES = 0.25, 4.0, 256


class Change(NamedTuple):
    """The measures of one slice. They are NaN if it shows no object."""

    noise_before: float = np.nan
    """The standard deviation in the flattest patches of the object."""
    noise_after: float = np.nan
    shift: float = np.nan
    """The change of the object's mean value."""
    removed: float = np.nan
    """The root mean square of the change in the object."""
    structure: float = np.nan
    """The share of the removed part's fine power that is more than the noise nearby could make."""


def tiles(image: np.ndarray, side: int) -> np.ndarray:
    """Cut an image into squares (down, across, row, column), and drop what is left over."""
    down, across = (length // side for length in image.shape)
    return image[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)


def _tile_means(image: np.ndarray) -> Array:
    down, across = (length // _TILE * _TILE for length in image.shape)
    rows = np.add.reduce([image[first:down:_TILE] for first in range(_TILE)], dtype=np.float32)
    return np.add.reduce([rows[:, first:across:_TILE] for first in range(_TILE)]) / _TILE**2


def _tile_variances(image: Array) -> Array:
    level = _tile_means(image).repeat(_TILE, 0).repeat(_TILE, 1)
    return _tile_means((image[: len(level), : level.shape[1]] - level) ** 2)


def _quietest_nearby(variances: np.ndarray) -> np.ndarray:
    """Return a low quantile of the finite variances around each tile, or else infinity."""
    margin = (_AROUND - _STRIDE) // 2
    padded = np.pad(variances, (margin, margin + _STRIDE - 1), constant_values=np.inf)
    around = sliding_window_view(padded, (_AROUND, _AROUND))[::_STRIDE, ::_STRIDE]
    ordered = np.sort(around.reshape(*around.shape[:2], -1))
    rank = (_QUIETEST * np.isfinite(ordered).sum(-1, keepdims=True)).astype(int)
    quiet = np.take_along_axis(ordered, rank, -1)[..., 0].repeat(_STRIDE, 0).repeat(_STRIDE, 1)
    return quiet[: len(variances), : variances.shape[1]]


class Pair:
    """One slice before and after denoising."""

    def __init__(self, before: Array, after: Array) -> None:
        known = np.isfinite(before + after)
        self.before, self.after = (np.where(known, x, np.float32(0)) for x in (before, after))
        self._smooth = blurred((self.before + self.after) / 2, 2)
        self._inside = object_mask(self._smooth) & known & (self._smooth > 0)

    @cached_property
    def flat_patches(self) -> tuple[np.ndarray, np.ndarray]:
        """The object's flattest squares (patch, row, column), before and after. There may be none.

        They are chosen on a blur of both images, so the choice favours neither. Those that then
        vary far more than the quietest are dropped, since they hold anatomy.
        """
        side = 16 if min(self.before.shape) >= 384 else 8 if min(self.before.shape) >= 96 else 4
        places = np.argwhere(tiles(self._inside, side).all((2, 3)))
        places = places[:: 1 + int(len(places) * _FLAT_SHARE) // _MOST_PATCHES]
        roughness = tiles(self._smooth, side)[*places.T].var((1, 2))
        flat = places[np.argsort(roughness, stable=True)[: 1 + int(len(places) * _FLAT_SHARE)]]
        before, after = (tiles(image, side)[*flat.T] for image in (self.before, self.after))
        power = before.var((1, 2))
        quiet = power <= _FLAT_SPREAD * np.quantile(power if len(power) else 0, _QUIETEST)
        return before[quiet], after[quiet]

    def structure(self) -> float:
        """Return the share of the removed part's fine power that noise cannot account for.

        Where an image is flat, its variance is all noise. So the quietest tiles of the image
        before bound what may be removed near them. A blur exceeds that bound at edges, and a
        network that takes anatomy for noise exceeds it wherever it acts.
        """
        if not (removed := self.before - self.after).any():
            return 0.0
        cover, power = _tile_means(self._inside), _tile_variances(removed)
        noise = _quietest_nearby(np.where(cover == 1, _tile_variances(self.before), np.inf))
        faint = (_FAINT * median_in(self._smooth, self._inside)) ** 2
        excess = (power - _ALLOWED * noise).clip(0)
        return float(excess[cover > 0].sum() / (power + faint)[cover > 0].sum())

    def change(self) -> Change:
        if not len(self.flat_patches[0]):
            return Change()
        before, after = (float(np.median(x.std((1, 2), ddof=1))) for x in self.flat_patches)
        added = (self.after - self.before)[self._inside]
        return Change(
            before, after, float(added.mean()), float(np.sqrt(np.mean(added**2))), self.structure()
        )
