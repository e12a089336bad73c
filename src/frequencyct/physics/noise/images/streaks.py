"""The streaks of CT noise, which run along the directions in which the object is thickest."""

import math

import numpy as np

from frequencyct.physics.blurs import blurred
from frequencyct.physics.geometry import Array, Geometry, even_angles
from frequencyct.physics.noise.images.patches import CLIPPED, DIRECTIONS, PatchGrid
from frequencyct.physics.projection.backends import projector

_VIEWS_A_DIRECTION = 4
_MOST_PIXELS = 128
_CONTRASTS = (0.0, 0.7, 1.5, 2.5, 3.7, 5.0, 6.5, 8.0)
_SECTORS = 8


class Thickness:
    """A coarse projection of an image whose object lies in its inscribed circle."""

    def __init__(self, image: Array) -> None:
        self.step = math.ceil(len(image) / _MOST_PIXELS)
        side, views = math.ceil(len(image) / self.step), DIRECTIONS * _VIEWS_A_DIRECTION
        padded = np.pad(image, (0, side * self.step - len(image)))
        small = padded.reshape(side, self.step, side, self.step).mean((1, 3)).clip(0)
        angles = np.array(even_angles(views, 180)) - 90 / views * (_VIEWS_A_DIRECTION - 1)
        geometry = Geometry("parallel", tuple(angles.tolist()), side, 1.0, side, 1.0)
        rays = projector(geometry).forward(small)
        self._rays = rays / (rays.max() or 1) - 1
        x, t = np.arange(side) - (side - 1) / 2, geometry.angles[:, None, None]
        channel = np.round(x * np.cos(t) - x[:, None] * np.sin(t) + (side - 1) / 2)
        self._ray_at = (
            channel.clip(0, side - 1).astype(int) + side * np.arange(views)[:, None, None]
        )

    def variance(self, contrast: float) -> Array:
        """Return the relative noise power (direction, row, column) on the coarse grid.

        A ray's variance grows exponentially with its thickness. `contrast` is the logarithm of
        the ratio between the thickest ray's variance and that of a ray through air.
        """
        each = np.exp(contrast * self._rays).ravel()[self._ray_at]
        return each.reshape(DIRECTIONS, -1, *each.shape[1:]).mean(1)

    def in_patches(self, grid: PatchGrid, contrast: float) -> Array:
        """Return that power (patch, bin) as each patch's taper lets it be seen."""
        rows, columns = (grid.centres // self.step).astype(int).T
        blur = grid.bins.side / 7 / self.step
        variance = blurred(self.variance(contrast), blur)
        return variance[:, rows, columns].T @ grid.bins.directions

    def best_contrast(self, grid: PatchGrid) -> float:
        """Choose the contrast by the directions that the power takes in featureless patches.

        The power's level has no say, so a texture in the object's middle cannot pass for streaks.
        """
        bins = grid.bins
        rings = grid.power @ bins.rings + np.float32(1e-30)
        structure = np.where(grid.clipped < CLIPPED, rings[:, 1] / rings[:, 3:6].mean(1), np.inf)
        chosen = structure <= np.sort(structure)[np.isfinite(structure).sum() // 2]
        sector = np.round(bins.angle * _SECTORS / np.pi) % _SECTORS
        member = (sector[:, None] == np.arange(_SECTORS)) & np.isin(bins.ring, range(2, 7))[:, None]
        whitened = (grid.power / rings[:, bins.ring])[chosen]

        def misfit(contrast: float) -> float:
            sectors = (whitened / self.in_patches(grid, contrast)[chosen]) @ member.astype("f")
            ratio = np.log(sectors + 1e-30)
            ratio -= ratio.mean(1, keepdims=True)
            return float(np.abs(ratio - np.median(ratio, 0)).mean())

        return min(_CONTRASTS, key=misfit)
