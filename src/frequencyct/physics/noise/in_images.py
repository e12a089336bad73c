"""The noise of reconstructed images that come without their raw data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from frequencyct.physics.geometry import Array, Mask
from frequencyct.physics.noise.images.measure import measure_texture
from frequencyct.physics.noise.images.texture import Texture
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.base import Projector

_REPROJECTED_SHARE = 1 / 3  # This was chosen on low-dose images of tune and train patients.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ImageNoise(NoiseModel):
    """The noise that some images show.

    Its `photons` are those at which FBP would be as noisy as each image is.
    """

    images: Array = field(repr=False)
    """The noisy attenuation (slice, row, column)."""
    measured: Mask = field(repr=False)
    """The pixels that are neither padding nor a constant background."""
    mu_water: float

    domain = "image"

    def take(self, indices: Sequence[int]) -> Self:
        chosen = list(indices)
        taken = super().take(indices)
        return replace(taken, images=self.images[chosen], measured=self.measured[chosen])

    @classmethod
    def join(cls, models: Sequence[Self]) -> Self:
        images = np.concatenate([model.images for model in models])
        measured = np.concatenate([model.measured for model in models])
        return replace(super().join(models), images=images, measured=measured)

    @cached_property
    def texture(self) -> Texture:
        """The level, streaks and spectrum of the noise in one slice."""
        (image,), (measured,) = self.images, self.measured
        return measure_texture(image, measured, self.mu_water)

    def floor(self, sinogram: Array) -> float:
        """Projecting an image smooths its floor away, so the image's noise level gives it."""
        return _REPROJECTED_SHARE * float(self.variance(sinogram).mean())

    def draw_images(
        self, sinogram: Array, physics: Projector, count: int, rng: np.random.Generator
    ) -> Array:
        """The draws hold only the noise that can be told from the image's anatomy."""
        draws = np.zeros((count, *self.images.shape[1:]), np.float32)
        draws[(..., *self.texture.box)] = self.texture.draw(count, rng)
        return draws
