"""Reconstructed images as a source of slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from frequencyct.io.images.volume import Volume
from frequencyct.physics.embedding import (
    crop,
    embed,
    grid_pixels,
    image_geometry,
    mark_padding,
    measured_pixels,
    project_image,
)
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.images.photons import photons_like_image
from frequencyct.physics.noise.in_images import ImageNoise
from frequencyct.physics.noise.model import NoiseModel, Parameter
from frequencyct.physics.on_demand import later
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import AIR_HU, MU_WATER, to_attenuation
from frequencyct.pipeline.sources.base import FileSource, LoadedSlice, Source
from frequencyct.scan import Originals, Scan

_WIDEST_MM = 500.0
"""A volume of unknown material or size is projected as if it were water, and no wider than this."""


@dataclass
class _VirtualScanner:
    """The projections of some images, and the photons at which FBP would be as noisy as they."""

    images: Array
    geometry: Geometry
    device: str

    @cached_property
    def _sinograms(self) -> Array:
        return project_image(self.images, self.geometry, self.device)

    def sinograms(self) -> Array:
        return self._sinograms

    def photons(self) -> Parameter:
        physics = projector(self.geometry, self.device)
        pairs = zip(self.images, self._sinograms, strict=True)
        counts = [photons_like_image(*pair, physics, MU_WATER) for pair in pairs]
        return NoiseModel(np.reshape(counts, (-1, 1, 1))).photons


def scan_from_images(
    originals: Originals, pixel_mm: float, numbers: Sequence[int] = (), device: str = "cpu"
) -> Scan:
    """Put images on a square grid that covers their corners. They are projected on demand."""
    marked = mark_padding(*originals)
    images = to_attenuation(embed(marked))
    geometry = image_geometry(images.shape[-1], pixel_mm)
    scanner, measured = _VirtualScanner(images, geometry, device), measured_pixels(marked)
    noise = ImageNoise(
        later(scanner.photons), 0.0, images=images, measured=measured, mu_water=MU_WATER
    )
    return Scan(
        later(scanner.sinograms),
        geometry,
        noise,
        "image",
        MU_WATER,
        images,
        tuple(numbers),
        originals,
    )


class Images(Source):
    """A volume's slices. Their output has the grid and the unit of the input."""

    origin, mu_water = "image", MU_WATER
    volume: Volume

    def __init__(self, volume: Volume, device: str = "cpu") -> None:
        self.volume, self._device, pixel_mm = volume, device, volume.pixel_mm
        if not (volume.in_hu and volume.has_spacing):
            pixel_mm = min(pixel_mm, _WIDEST_MM / max(volume.shape))
        self.geometry = image_geometry(grid_pixels(volume.shape), pixel_mm)

    def __len__(self) -> int:
        return len(self.volume)

    def load(self, index: int) -> LoadedSlice:
        originals = self.volume.originals([index])
        return partial(scan_from_images, originals, self.pixel_mm, [index], self._device)

    def glance(self, index: int) -> Array:
        (hu,) = mark_padding(*self.volume.originals([index]))
        return to_attenuation(hu.clip(AIR_HU))

    @property
    def shape(self) -> tuple[int, int]:
        return self.volume.shape

    @property
    def unit(self) -> str:
        return "HU" if self.volume.in_hu else "as the input"

    def plain(self, index: int) -> Array:
        return self.volume.read([index])[0]

    def output(self, image: Array) -> Array:
        return self.volume.restored(crop(image, self.shape))


class ImageFiles(FileSource, Images):
    def __init__(self, volume: Volume, device: str = "cpu") -> None:
        FileSource.__init__(self, volume.files)
        Images.__init__(self, volume, device)

    def _load(self, index: int) -> LoadedSlice:
        return Images.load(self, index)
