"""The CPU projector, which lays data out for the kernels."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import fft

from frequencyct.physics.geometry import Array
from frequencyct.physics.projection import kernels
from frequencyct.physics.projection.base import Projector
from frequencyct.physics.projection.kernels import BAND, BORDER, TILE, Fan, Views
from frequencyct.physics.projection.rays import LEAST_WIDTH, Rays, trace
from frequencyct.physics.projection.simd import LANES
from frequencyct.physics.resources import in_parallel

_FILTERED_TOGETHER = 32  # The spectra of so many views stay in the cache.


def _bordered(rows: np.ndarray) -> Array:
    padded = np.zeros((*rows.shape[:-1], rows.shape[-1] + 2 * BORDER), np.float32)
    padded[..., BORDER:-BORDER] = rows
    return padded


class NumbaProjector(Projector):
    @cached_property
    def _rays(self) -> tuple[Array, Array, Array]:
        """The starts, the slopes and each plane's lengths, with the channels in whole vectors."""
        channels = self.geometry.channels
        repeated = np.arange(channels + -channels % LANES).clip(max=channels - 1)
        start, slope, length, flat = Rays._make(
            np.take(x, repeated, 1) for x in trace(self.geometry)
        )
        return start, slope, np.stack([length * ~flat, length * flat])

    def _forward(self, images: Array) -> Array:
        sums = np.zeros((len(images), *self._rays[0].shape), np.float32)
        narrow = bool(np.diff(self.geometry.fan_angles).max() * LANES < 1)
        for image, own in zip(images, sums, strict=True):
            planes = _bordered(np.stack([image, image.T]))
            in_parallel(partial(kernels.project, planes, *self._rays, narrow, own), len(own))
        return np.ascontiguousarray(sums[..., : self.geometry.channels])

    @cached_property
    def _shadows(self) -> tuple[Array, Array, Array]:
        """Each ray's length in a row, and the height and fall of its share in a pixel."""
        g = self.geometry
        slope, length = (x[:, : g.channels] for x in (self._rays[1], self._rays[2].sum(0)))
        width = np.maximum(np.abs(slope), np.float32(LEAST_WIDTH))
        pitch = g.axis_channel_mm * (1 if g.detector == "arc" else np.cos(g.fan_angles))
        return (
            length,
            _bordered(0.5 + 0.5 / width),
            _bordered(length / width * pitch / g.pixel_mm**2),
        )

    def _adjoint(self, sinograms: Array) -> Array:
        length, *shadows = self._shadows
        views = self._views(self.geometry.axis_channel, whole=True)
        return np.stack(
            [
                self._image(kernels.spread, _bordered(one * length), *shadows, views)
                for one in sinograms
            ]
        )

    def _fbp(self, sinograms: Array, response: Array) -> Array:
        detector = self._widened
        views = self._views(detector.axis_channel, whole=False)
        images = np.empty((len(sinograms), *self._image_shape), np.float32)
        filtered = np.zeros((self.geometry.views, detector.channels + 2 * BORDER), "f")

        def filter_views(weighted: Array, first: int, stop: int) -> None:
            for start in range(first, stop, _FILTERED_TOGETHER):
                some = slice(start, min(start + _FILTERED_TOGETHER, stop))
                spectrum = fft.rfft(weighted[some], 2 * (len(response) - 1)) * response
                filtered[some, BORDER:-BORDER] = fft.irfft(spectrum)[:, : detector.channels]

        for sinogram, image in zip(sinograms, images, strict=True):
            in_parallel(partial(filter_views, detector.weighted(sinogram)), len(sinogram))
            image[:] = self._image(kernels.backproject, filtered, views)
            image[~self.inside] = 0
        return images

    def _views(self, centre: float, whole: bool) -> Views:
        """Describe the tiles of the whole image, or only those that touch its circle."""
        g = self.geometry
        side, divergence = g.pixel_mm / g.axis_channel_mm, g.divergence * g.axis_channel_mm
        down, across = (
            side * (np.arange(g.pixels + -g.pixels % size).reshape(-1, size) - (g.pixels - 1) / 2)
            for size in TILE
        )
        nearest, furthest = (
            np.hypot(end(np.abs(down), 1)[:, None], end(np.abs(across), 1))
            for end in (np.min, np.max)
        )
        # A flat detector's channels lie densest at its ends, which FBP may have moved outwards.
        sine = np.minimum(furthest * divergence, np.sin(np.abs(g.fan_angles).max()) if whole else 1)
        secant = 1 if g.detector == "arc" else np.clip(1 - sine**2, 1e-4, 1) ** -0.5
        density = side * secant / np.maximum(1 - furthest * divergence, 1e-5)
        density *= whole | (nearest <= side * g.pixels / 2)
        x, y = np.tile(across, TILE[0]), -np.repeat(down, TILE[1], 1)
        angles = np.pad(g.angles, (0, -g.views % BAND))
        parts = (
            part.astype(np.float32) for part in (np.cos(angles), np.sin(angles), x, y, density)
        )
        cos, sin, x, y, density = parts
        return Views(cos, sin, x, y, density, float(centre))

    def _image(self, kernel: Callable[..., None], *arguments: Array | Views) -> Array:
        g, pixels = self.geometry, self.geometry.pixels
        fan = Fan(np.float32(g.divergence * g.axis_channel_mm), g.detector == "arc")
        rows, columns = (-(-pixels // size) for size in TILE)
        tiles = np.zeros((rows, columns, LANES), np.float32)
        in_parallel(partial(kernel, *arguments, fan if g.beam == "fan" else None, tiles), rows)
        image = tiles.reshape(rows, columns, *TILE).swapaxes(1, 2).reshape(rows * TILE[0], -1)
        return image[:pixels, :pixels]
