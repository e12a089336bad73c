"""Reconstructed images as a source of slices, which are projected in a virtual scanner."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial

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
from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.images.photons import photons_like_image
from frequencyct.physics.noise.in_images import ImageNoise
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import AIR_HU, MU_WATER, to_attenuation
from frequencyct.pipeline.sources.base import FileSource, LoadedSlice, Source
from frequencyct.scan import InputError, Originals, Scan


def scan_from_images(
    originals: Originals, pixel_mm: float, numbers: Sequence[int] = (), device: str = "cpu"
) -> Scan:
    """Project images on a square grid that covers their corners, and measure each one's noise."""
    marked = mark_padding(*originals)
    images = to_attenuation(embed(marked))
    geometry = image_geometry(images.shape[-1], pixel_mm)
    sinograms, physics = project_image(images, geometry, device), projector(geometry, device)
    photons = [
        photons_like_image(image, sinogram, physics, MU_WATER)
        for image, sinogram in zip(images, sinograms, strict=True)
    ]
    noise = ImageNoise(
        np.reshape(photons, (-1, 1, 1)),
        0.0,
        images=images,
        measured=measured_pixels(marked),
        mu_water=MU_WATER,
    )
    return Scan(sinograms, geometry, noise, "image", MU_WATER, images, tuple(numbers), originals)


class Images(Source):
    """What all sources of images share. Their output has the grid of the input."""

    origin, mu_water = "image", MU_WATER

    def _describe(self, shape: tuple[int, int], pixel_mm: float, device: str) -> None:
        self._shape, self._device = shape, device
        self.geometry = image_geometry(grid_pixels(shape), pixel_mm)

    @abstractmethod
    def _originals(self, index: int) -> Originals: ...

    def _load(self, index: int) -> LoadedSlice:
        originals = self._originals(index)
        return partial(scan_from_images, originals, self.pixel_mm, [index], self._device)

    def glance(self, index: int) -> Array:
        (hu,) = mark_padding(*self._originals(index))
        return to_attenuation(hu.clip(AIR_HU))

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    def crop(self, image: Array) -> Array:
        return crop(image, self.shape)


class HeldImages(Images):
    def __init__(self, hu: Array, pixel_mm: float, device: str = "cpu") -> None:
        if hu.ndim not in (2, 3) or not hu.size or not np.isfinite(hu).all():
            raise InputError(
                "the image must be a finite array, (row, column) or (slice, row, column)"
            )
        if not 0 < pixel_mm < np.inf:
            raise InputError(f"the pixel size must be positive, not {pixel_mm:g} mm")
        self._describe((hu.shape[-2], hu.shape[-1]), pixel_mm, device)
        self._hu = hu.reshape(-1, *self.shape)

    def __len__(self) -> int:
        return len(self._hu)

    def load(self, index: int) -> LoadedSlice:
        return self._load(index)

    def _originals(self, index: int) -> Originals:
        return Originals.of(self._hu[[index]])


class ImageFiles(Images, FileSource):
    volume: Volume

    def __init__(self, volume: Volume, device: str = "cpu") -> None:
        super().__init__([volume.path])
        self.volume = volume
        self._describe(volume.shape, volume.pixel_mm, device)

    def __len__(self) -> int:
        return len(self.volume)

    def _originals(self, index: int) -> Originals:
        return self.volume.originals([index])
