"""The noise of reconstructed images that come without their raw data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.image_texture import noise_like_image
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.base import Projector

_REPROJECTED_SHARE = 1 / 3  # This was chosen on low-dose images of tune and train patients.


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageNoise(NoiseModel):
    """The noise that some images show.

    Its `photons` are those at which FBP would be as noisy as each image is.
    """

    images: Array = field(repr=False)
    """The noisy attenuation (slice, row, column)."""
    mu_water: float

    domain = "image"

    def take(self, indices: Sequence[int]) -> Self:
        return replace(super().take(indices), images=self.images[list(indices)])

    @classmethod
    def join(cls, models: Sequence[Self]) -> Self:
        images = np.concatenate([model.images for model in models])
        return replace(super().join(models), images=images)

    def floor(self, sinogram: Array) -> float:
        """Projecting an image smooths its floor away, so the image's noise level gives it."""
        return _REPROJECTED_SHARE * float(self.variance(sinogram).mean())

    def draw_images(
        self, sinogram: Array, physics: Projector, count: int, rng: np.random.Generator
    ) -> Array:
        """The draws have the streaks and the spectrum of the image's flattest tissue."""
        (image,) = self.images
        white = rng.standard_normal((count, *sinogram.shape), np.float32)
        return noise_like_image(image, sinogram, physics, self.mu_water, white)
