"""The first and last stages of dual-domain, which work in the domain where the noise lies.

The first stage makes a slice's layers: the slice at several degrees of smoothing, with fresh noise
that has been smoothed in the same ways. The last stage moves the network's estimate back towards
the data.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct.methods.dual_domain.adaptive_filter import AdaptiveFilter
from frequencyct.methods.dual_domain.consistency import make_consistent
from frequencyct.methods.dual_domain.noise_colour import no_noisier_than
from frequencyct.methods.dual_domain.settings import DualDomainSettings
from frequencyct.physics.geometry import Array, Mask
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import object_mask
from frequencyct.scan import Scan

LEAST_DRAWS = 2
LEAST_NOISE = 0.002
"""The lowest standard deviation that is assumed, as a fraction of water's attenuation: 2 HU."""
_STARVED_MEDIAN = 0.0075
"""The limits stop following the median here: the logarithm of a few counts is far from linear."""
_WIDEST_BLUR = 1.3  # In pixels.


class Layers(NamedTuple):
    """One slice's layers, sharpest first, as fractions of `water`."""

    images: Array
    """The smoothed images (layer, row, column)."""
    deviations: Array
    """The standard deviation of each layer's noise around each pixel."""
    noise: Array
    """Fresh noise (draw, layer, row, column)."""
    body: Mask
    water: float
    """Water's attenuation or, where that is unknown, the object's."""


class Route(ABC):
    """The two stages, for a scan of one slice."""

    def __init__(
        self, scan: Scan, noise: NoiseModel, settings: DualDomainSettings, device: str
    ) -> None:
        self.scan, self.noise, self.settings = scan, noise, settings
        self.sinogram, self.physics = scan.sinogram[0], projector(scan.geometry, device)

    def layers(self, draws: int, seed: int) -> Layers:
        images, noise = self._smoothed(draws, np.random.default_rng(seed))
        body, water = object_mask(gaussian_filter(images[-1], 2)), self.scan.water(images[-1])
        power = gaussian_filter(np.mean((noise[:LEAST_DRAWS] / water) ** 2, 0), (0, 5, 5))
        return Layers(images / water, np.sqrt(power), noise / water, body, water)

    @abstractmethod
    def _smoothed(self, draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the layers' images and their fresh noise, as attenuation."""

    @abstractmethod
    def return_to_data(self, estimate: Array, layers: Layers) -> Array:
        """Give the network's estimate back what the data know better."""


class RayRoute(Route):
    """Smooths each ray by as much as its own noise calls for, and returns to the measured rays."""

    def _expected(self) -> tuple[Array, Array]:
        """Estimate each ray's noise-free transmission, and the variance of its line integral."""
        transmission = gaussian_filter(np.exp(-self.sinogram), 1.5)
        return transmission, self.noise.variance(-np.log(transmission))

    def _smoothed(self, draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Counts are smoothed before the logarithm, which would bias the rays that have few."""
        (transmission, variance), through = self._expected(), object_mask(self.sinogram)
        white = rng.standard_normal((draws, *self.sinogram.shape), np.float32)
        white = no_noisier_than(self.sinogram, variance, through, white)
        typical = min(float(np.median(variance[through])), _STARVED_MEDIAN)
        limits = [typical * limit for limit in self.settings.limits]
        smooth = AdaptiveFilter(variance, limits, self.scan.geometry.full_turn)
        counts, spread = smooth(np.exp(-self.sinogram)), transmission * np.sqrt(variance)
        noise = [self.physics.fbp(smooth(spread * draw) / counts) for draw in white]
        return self.physics.fbp(-np.log(counts)), np.stack(noise)

    def return_to_data(self, estimate: Array, layers: Layers) -> Array:
        s = self.settings
        if not s.iterations:
            return estimate
        _, variance = self._expected()
        noise = max(float(np.median(layers.deviations[0][layers.body])), LEAST_NOISE)
        mismatch = s.model_error * layers.water * self.scan.geometry.pixel_mm
        return make_consistent(
            estimate,
            deviation=s.error * layers.water * noise,
            sinogram=self.sinogram,
            variance=variance + mismatch**2,
            physics=self.physics,
            iterations=s.iterations,
        )


class ImageRoute(Route):
    """Blurs the image, which has no rays of its own to filter, and returns to its pixels."""

    def _smoothed(self, draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
        image = self.scan.reconstruction()[0]
        noise = self.noise.draw_images(self.sinogram, self.physics, draws, rng)
        widths = np.linspace(0, _WIDEST_BLUR, len(self.settings.limits))
        return (
            np.stack([gaussian_filter(image, width) for width in widths]),
            np.stack([gaussian_filter(noise, (0, width, width)) for width in widths], 1),
        )

    def return_to_data(self, estimate: Array, layers: Layers) -> Array:
        error = (self.settings.image_error_hu / 1000) ** 2 + 1e-12
        kept = error / (error + layers.deviations[0] ** 2)
        return estimate + kept * (self.scan.reconstruction()[0] - estimate)


def route(scan: Scan, settings: DualDomainSettings, device: str) -> Route:
    """Return the route that suits the noise of a one-slice scan."""
    noise = scan.noise_or_estimate()
    kind = RayRoute if noise.domain == "sinogram" else ImageRoute
    return kind(scan, noise, settings, device)
