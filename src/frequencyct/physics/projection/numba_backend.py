"""The CPU projector, which packs data into the kernels' eight lanes and unpacks the results."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy import fft

from frequencyct.physics.geometry import Array, Geometry, even_angles
from frequencyct.physics.projection import kernels
from frequencyct.physics.projection.base import Projector
from frequencyct.physics.projection.kernels import BORDER, LANES
from frequencyct.physics.projection.rays import Rays, trace
from frequencyct.physics.resources import cores


class _SliceLanes:
    """The layout for any geometry, in which the lanes hold up to eight different slices."""

    def __init__(self, geometry: Geometry) -> None:
        self.views = geometry.views

    def pack_images(self, stack: Array) -> Iterator[Array]:
        for first in range(0, len(stack), LANES):
            group = np.moveaxis(stack[first : first + LANES], 0, -1)
            yield np.pad(group, ((0, 0), (0, 0), (0, LANES - group.shape[-1])))

    def unpack_images(self, lanes: Array) -> Array:
        return np.moveaxis(lanes, -1, 0)

    pack_sinograms = pack_images
    unpack_sinograms = unpack_images


class _SymmetryLanes:
    """The layout for a centred full turn: the lanes hold a slice's quarter turns and mirrorings.

    The first eighth of the views of those eight images together make up the whole sinogram.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.total = geometry.views
        self.views = geometry.views // 8 + 1
        base = np.arange(self.views)[:, None]
        quarters = np.arange(4) * geometry.views // 4
        self.source = np.hstack([quarters + base, quarters - base]) % geometry.views
        # A view on a mirror line would be counted twice.
        self.counted = np.ones((self.views, 1, LANES), np.float32)
        self.counted[base[:, 0] * 8 % geometry.views == 0, :, 4:] = 0

    @staticmethod
    def suits(geometry: Geometry) -> bool:
        even = np.allclose(geometry.angles_deg, even_angles(geometry.views), rtol=0, atol=1e-6)
        return even and geometry.views % 4 == 0 and geometry.axis_offset == 0

    def pack_images(self, stack: Array) -> Iterator[Array]:
        for image in stack:
            turns = [np.rot90(image, -quarter) for quarter in range(4)]
            yield np.stack(turns + [turn[:, ::-1] for turn in turns], axis=-1)

    def unpack_images(self, lanes: Array) -> Array:
        turns = lanes[..., :4] + lanes[:, ::-1, 4:]
        return np.sum([np.rot90(turns[..., quarter], quarter) for quarter in range(4)], 0)[None]

    def pack_sinograms(self, stack: Array) -> Iterator[Array]:
        for sinogram in stack:
            views = sinogram[self.source]
            views[:, 4:] = views[:, 4:, ::-1]
            yield np.moveaxis(views, 1, -1) * self.counted

    def unpack_sinograms(self, lanes: Array) -> Array:
        sinogram = np.empty((self.total, lanes.shape[1]), np.float32)
        views = np.moveaxis(lanes, -1, 1)
        sinogram[self.source[:, 4:]] = views[:, 4:, ::-1]
        sinogram[self.source[:, :4]] = views[:, :4]
        return sinogram[None]


def _bordered(lanes: Array) -> Array:
    *outer, width, _ = lanes.shape
    padded = np.zeros((*outer, width + 2 * BORDER, LANES), np.float32)
    padded[..., BORDER:-BORDER, :] = lanes
    return padded


class NumbaProjector(Projector):
    def __init__(self, geometry: Geometry) -> None:
        super().__init__(geometry)
        layout = _SymmetryLanes if _SymmetryLanes.suits(geometry) else _SliceLanes
        self._lanes = layout(geometry)

    @cached_property
    def _rays(self) -> Rays:
        return trace(self.geometry, self._lanes.views)

    def _forward(self, images: Array) -> Array:
        start, slope, length, flat = self._rays
        parts = []
        for lanes in self._lanes.pack_images(images):
            both = _bordered(np.stack([lanes, lanes.swapaxes(0, 1)]))
            sums = kernels.project(both, start, slope, flat)
            parts.append(self._lanes.unpack_sinograms(sums * length[..., None]))
        return np.concatenate(parts)[: len(images)]

    def _adjoint(self, sinograms: Array) -> Array:
        start, slope, length, flat = self._rays

        def spread(lanes: Array) -> Array:
            sums = np.ascontiguousarray(lanes * length[..., None])
            both = kernels.project_transposed(sums, start, slope, flat, self.geometry.pixels)
            upright, transposed = both[:, :, BORDER:-BORDER]
            return upright + transposed.swapaxes(0, 1)

        return self._to_images(spread, sinograms)

    def _fbp(self, weighted: Array, response: Array) -> Array:
        g, detector = self.geometry, self._widened
        angles = g.angles[: self._lanes.views]
        cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        fan = g.divergence * g.axis_channel_mm, g.detector == "arc", detector.axis_channel

        def reconstruct(lanes: Array) -> Array:
            with fft.set_workers(cores()):
                spectrum = fft.rfft(lanes, 2 * (len(response) - 1), axis=1)
                filtered = fft.irfft(spectrum * response[:, None], axis=1)[:, : detector.channels]
            return kernels.backproject(_bordered(filtered), cos, sin, self._grid(), *fan)

        return self._to_images(reconstruct, weighted)

    def _to_images(self, kernel: Callable[[Array], Array], sinograms: Array) -> Array:
        parts = [
            self._lanes.unpack_images(kernel(lanes))
            for lanes in self._lanes.pack_sinograms(sinograms)
        ]
        return np.concatenate(parts)[: len(sinograms)]
