"""The power spectra of an image's patches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from frequencyct.physics.blurs import bell, blurred, correlated
from frequencyct.physics.geometry import Array, Mask

Values = NDArray[np.float64]

DIRECTIONS = 16
CLIPPED = 0.03
"""A greater share of clipped pixels than this changes a patch's spectrum."""
_MOST_PATCHES = 4000


@dataclass(frozen=True)
class Bins:
    """The frequencies of a square patch, in one flat list."""

    side: int

    @cached_property
    def taper(self) -> Array:
        line = np.hanning(self.side + 2)[1:-1]
        return (np.outer(line, line) / np.sum(line**2)).astype(np.float32)

    @cached_property
    def _steps(self) -> Values:
        steps = fft.fftfreq(self.side, 1 / self.side)
        return np.stack(np.meshgrid(steps, steps, indexing="ij")).reshape(2, -1)

    @cached_property
    def ring(self) -> NDArray[np.intp]:
        """Each bin's distance from zero, in steps. The corners join the outermost ring."""
        return np.minimum(np.hypot(*self._steps).round(), self.side // 2 + 1).astype(np.intp)

    @cached_property
    def angle(self) -> Values:
        """Each bin's direction in radians, from the rows' direction towards the top."""
        return np.arctan2(-self._steps[0], self._steps[1])

    @cached_property
    def directions(self) -> Array:
        """How much each bin sees of each direction (direction, bin), through the taper."""
        apart = self.angle - np.pi * np.arange(DIRECTIONS)[:, None] / DIRECTIONS
        apart = (apart + np.pi / 2) % np.pi - np.pi / 2
        width = np.hypot(0.6 / np.maximum(self.ring, 0.5), 0.06)
        weights = np.exp(-((apart / width) ** 2) / 2)
        return (weights / weights.sum(0)).astype(np.float32)

    @cached_property
    def _planes(self) -> tuple[Array, Array]:
        """The planes (plane, pixel), and the weights that fit them to a tapered patch."""
        planes = np.r_[np.ones((1, self.side**2)), np.indices((self.side,) * 2).reshape(2, -1)]
        root = np.sqrt(self.taper.ravel())
        return planes.astype(np.float32), (np.linalg.pinv(planes * root) * root[:, None]).astype(
            "f"
        )

    def power(self, patches: Array) -> Array:
        """Return the power (patch, bin) of patches (patch, pixel) about their planes."""
        planes, weights = self._planes
        rest = patches - patches[:, :1]
        rest -= rest @ weights @ planes
        spectra = fft.fft2(rest.reshape(-1, self.side, self.side) * self.taper)
        return (spectra.real**2 + spectra.imag**2).reshape(patches.shape)

    @cached_property
    def white(self) -> Array:
        """The power of unit white noise, which is one but for what the planes take."""
        return self.power(np.eye(self.side**2, dtype=np.float32)).sum(0)

    @cached_property
    def scatter(self) -> Values:
        """The relative deviation, from patch to patch, of the power that noise has in each ring."""
        return np.maximum(np.bincount(self.ring) / 5.5, 1.9) ** -0.5

    @cached_property
    def rings(self) -> Array:
        """The weights (bin, ring) that average each ring."""
        member = self.ring[:, None] == np.arange(self.ring.max() + 1)
        return (member / member.sum(0)).astype(np.float32)


@dataclass(frozen=True)
class PatchGrid:
    """Overlapping patches, of which those that hold only measured pixels are listed."""

    bins: Bins
    stride: int
    listed: Mask
    """Which patches of the grid (row, column) are in the lists."""
    power: Array
    """The power (patch, bin), in units in which white noise has its variance in every bin."""
    brightest: Values
    """The highest value in each patch, after a slight blur."""
    kurtosis: Values
    """The kurtosis of each patch's pixels, less their squared skewness. It is about 2.8 for noise,
    and one for any pattern of two values."""
    clipped: Values
    """The share of each patch's pixels that lie at the image's lowest or highest value."""

    @property
    def centres(self) -> Values:
        """The patches' (row, column), in pixels."""
        return np.argwhere(self.listed).astype(float) * self.stride + (self.bins.side - 1) / 2

    def pooled(self, values: Values, weights: Values, width: float) -> tuple[Array, Array]:
        """Blur weighted values (kind, patch) over the grid by `width` patch sides.

        Return their sums (kind, row, column), and those of the weights.
        """
        grids = np.zeros((len(values) + 1, *self.listed.shape), np.float32)
        grids[:, self.listed] = np.r_[values * weights, weights[None]]
        weighting = bell(width * self.bins.side / self.stride)
        sums = correlated(
            np.pad(grids, ((0, 0), *[(1, 1)] * 2)), weighting, weighting, ("edge", "edge")
        )
        return sums[:-1, 1:-1, 1:-1], sums[-1, 1:-1, 1:-1]


def patch_grid(image: Array, measured: Mask, side: int) -> PatchGrid:
    """Cut an image, which is at least `side` pixels wide and high, into patches."""
    bins = Bins(side)
    stride = side // 2 if measured.sum() > _MOST_PATCHES * (side // 4) ** 2 else side // 4

    def cut(pixels: np.ndarray) -> np.ndarray:
        return sliding_window_view(pixels, (side, side))[::stride, ::stride]

    listed = np.asarray(cut(measured).all((2, 3)))
    patches = cut(image)[listed].reshape(-1, side**2)
    extreme = (patches == patches.min(initial=np.inf)) | (patches == patches.max(initial=-np.inf))
    weights = bins.taper.ravel() ** 2
    power = bins.power(patches) / bins.white.clip(1e-3)
    brightest = cut(blurred(image, 1.5))[listed].max((1, 2), initial=-np.inf)
    centred = (patches - (patches @ weights)[:, None]).astype(np.float64)
    squares = centred**2 + 1e-30
    second, third, fourth = (x @ weights for x in (squares, squares * centred, squares**2))
    kurtosis = fourth / second**2 - third**2 / second**3
    return PatchGrid(bins, stride, listed, power, brightest, kurtosis, extreme @ weights)
