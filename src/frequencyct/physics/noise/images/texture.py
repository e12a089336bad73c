"""Noise whose spectrum changes smoothly from place to place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, sparse

from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.images.patches import DIRECTIONS, Values

ZONES = (0.22, 0.4)
"""The borders between three zones of frequency, in cycles a pixel. A sector is one direction in
one zone, and sectors are numbered by zone first."""
SECTORS = DIRECTIONS * (len(ZONES) + 1)


@dataclass(frozen=True)
class Texture:
    """The noise in one part of an image."""

    box: tuple[slice, slice]
    """The rows and columns that it covers."""
    spectrum: Values
    """The power (row, column) at the frequencies of a small patch."""
    power: Array
    """The factor (sector, row, column) on that spectrum, on a coarse grid over the whole image."""
    step: int
    """The side of that grid's cells, in pixels."""

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draw fresh noise (draw, row, column) for the box."""
        rows, columns = self._shape
        white = fft.rfft2(rng.standard_normal((count, *self._fast_shape), np.float32))
        coloured, noise = (
            white * np.sqrt(self._full_spectrum),
            np.zeros((count, rows, columns), "f"),
        )
        for sector, power in enumerate(self.power if self.spectrum.any() else ()):
            # A sector's frequencies lie in few columns, and only those need the first transform.
            if len(used := np.flatnonzero((within := self._sectors == sector).any(0))):
                band, half = slice(used[0], used[-1] + 1), np.zeros_like(coloured)
                half[..., band] = fft.ifft(coloured[..., band] * within[:, band], axis=1)
                part = fft.irfft(half[:, :rows], self._fast_shape[1])[..., :columns]
                noise += self._enlarged(np.sqrt(power)) * part
        return noise

    def variance(self, width: float = 0) -> Array:
        """Return the variance at each pixel of the box, after a Gaussian blur of this width."""
        rows, columns = self._fast_shape
        down, across = (
            np.abs(fft.fft(ndimage.gaussian_filter(np.eye(1, n)[0], width, mode="wrap"))) ** 2
            for n in (rows, columns)
        )
        passed = self._full_spectrum * down[:, None] * across[: columns // 2 + 1]
        passed[:, 1 : (columns + 1) // 2] *= 2  # These stand for their mirror images too.
        shares = np.bincount(self._sectors.ravel(), passed.ravel(), SECTORS)
        return self._enlarged(np.tensordot(shares / (rows * columns), self.power, 1).astype("f"))

    @property
    def _shape(self) -> list[int]:
        return [part.stop - part.start for part in self.box]

    @property
    def _fast_shape(self) -> list[int]:
        return [fft.next_fast_len(side, real=True) for side in self._shape]

    @cached_property
    def _frequencies(self) -> Values:
        rows, columns = self._fast_shape
        return np.stack(np.meshgrid(fft.fftfreq(rows), fft.rfftfreq(columns), indexing="ij"))

    @cached_property
    def _sectors(self) -> NDArray[np.intp]:
        down, across = self._frequencies
        direction = np.round(np.arctan2(-down, across) / np.pi * DIRECTIONS).astype(np.intp)
        return DIRECTIONS * np.digitize(np.hypot(down, across), ZONES) + direction % DIRECTIONS

    @cached_property
    def _full_spectrum(self) -> Array:
        """The spectrum at every frequency. Below a patch's lowest, it follows the ramp filter."""
        steps, logarithm = len(self.spectrum) * self._frequencies, np.log(self.spectrum + 1e-60)
        smooth = np.exp(ndimage.map_coordinates(logarithm, steps, order=1, mode="grid-wrap"))
        return (smooth * np.minimum(np.hypot(*steps), 1)).astype(np.float32)

    @cached_property
    def _interpolation(self) -> list[sparse.csr_array]:
        cells = np.arange(self.power.shape[-1])
        places = ((np.r_[part] + 0.5) / self.step - 0.5 for part in self.box)
        apart = (np.abs(place.clip(0, cells[-1])[:, None] - cells) for place in places)
        return [sparse.csr_array(np.maximum(1 - distance, 0).astype("f")) for distance in apart]

    def _enlarged(self, coarse: Array) -> Array:
        down, across = self._interpolation
        return np.asarray(down @ np.ascontiguousarray((across @ coarse.T).T))
