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
from frequencyct.methods.dual_domain.few_views import FilledViews
from frequencyct.methods.dual_domain.restraint import without_specks
from frequencyct.methods.dual_domain.settings import DualDomainSettings
from frequencyct.physics.geometry import Array, Mask, inscribed_circle
from frequencyct.physics.noise.in_images import ImageNoise
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.projection.exterior import without_exterior
from frequencyct.physics.units import object_mask
from frequencyct.scan import Scan

LEAST_DRAWS = 2
LEAST_NOISE = 3e-4
"""The lowest standard deviation that is assumed, as a fraction of water's attenuation: 0.3 HU."""
_STARVED_MEDIAN = 0.0075
"""The limits stop following the median here: the logarithm of a few counts is far from linear."""
_UNBLURRED = (0.6, 0.9)
"""The projector knows of no detector blur. So the return to the rays fades out as the share of the
finest noise that the detector passes falls from the second of these to the first."""
_WIDEST_BLUR = 1.3  # In pixels.
_COARSE_KEPT = 0.2
"""An image's coarse noise is measured together with faint anatomy, so not all of it is removed."""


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

    @property
    def usual_noise(self) -> float:
        """The sharpest layer's median deviation in the body."""
        in_body = self.deviations[0][self.body]
        return max(float(np.median(in_body)) if in_body.size else 0, LEAST_NOISE)


class Route(ABC):
    """The two stages, for a scan of one slice."""

    @abstractmethod
    def layers(self, draws: int, rng: np.random.Generator) -> Layers: ...

    @abstractmethod
    def return_to_data(self, removed: Array, layers: Layers) -> Array:
        """Return the attenuation, given what the network takes from the sharpest layer."""


class RayRoute(Route):
    """Smooths each ray by as much as its own noise calls for, and returns to the measured rays."""

    def __init__(
        self, scan: Scan, noise: NoiseModel, settings: DualDomainSettings, device: str
    ) -> None:
        self.scan, self.noise, self.settings, self.sinogram = (
            scan,
            noise,
            settings,
            scan.sinogram[0],
        )
        self.physics = projector(scan.geometry, device)
        self.views = FilledViews(scan.geometry, device)
        self.transmission = gaussian_filter(np.exp(-self.sinogram), 1.5)
        self.variance = noise.variance(-np.log(self.transmission))

    def layers(self, draws: int, rng: np.random.Generator) -> Layers:
        """Counts are smoothed before the logarithm, which would bias the rays that have few."""
        drawn = self.transmission * self.noise.draw_around(-np.log(self.transmission), draws, rng)
        typical = min(float(np.median(self.variance[object_mask(self.sinogram)])), _STARVED_MEDIAN)
        limits = [typical * limit for limit in self.settings.limits]
        smooth = AdaptiveFilter(self.variance, limits, self.scan.geometry.full_turn)
        counts = smooth(np.exp(-self.sinogram))
        images = self.views.fbp(-np.log(counts))
        body, water = object_mask(gaussian_filter(images[-1], 2)), self.scan.water(images[-1])
        noise = np.stack([self.views.fbp(smooth(draw) / counts) for draw in drawn]) / water
        power = gaussian_filter(np.mean(noise[:LEAST_DRAWS] ** 2, 0), (0, 5, 5))
        return Layers(images / water, np.sqrt(power), noise, body, water)

    def return_to_data(self, removed: Array, layers: Layers) -> Array:
        s, geometry = self.settings, self.scan.geometry
        estimate = layers.water * (layers.images[0] - removed) * inscribed_circle(geometry.pixels)
        estimate = self.views.with_lost_detail(estimate, self.sinogram)
        unblurred = float(np.interp(np.min(self.noise.spectrum), _UNBLURRED, (0, 1)))
        if not s.iterations * unblurred:
            return estimate
        return make_consistent(
            estimate,
            deviation=unblurred * s.error * layers.water * layers.usual_noise,
            sinogram=without_exterior(self.sinogram, self.physics),
            variance=self.variance + (s.model_error * layers.water * geometry.pixel_mm) ** 2,
            physics=self.physics,
            iterations=s.iterations,
        )


class ImageRoute(Route):
    """Blurs the image, which has no rays of its own to filter, and returns to its pixels."""

    def __init__(self, noise: ImageNoise, settings: DualDomainSettings) -> None:
        self.noise, self.settings, self.box = noise, settings, noise.texture.box

    def layers(self, draws: int, rng: np.random.Generator) -> Layers:
        texture, water = self.noise.texture, self.noise.mu_water
        widths = np.linspace(0, _WIDEST_BLUR, len(self.settings.limits))
        image, noise = self.noise.images[0][self.box] / water, texture.draw(draws, rng) / water
        images = np.stack([gaussian_filter(image, width) for width in widths])
        return Layers(
            images,
            np.stack([np.sqrt(texture.variance(width)) for width in widths]) / water,
            np.stack([gaussian_filter(noise, (0, width, width)) for width in widths], 1),
            object_mask(gaussian_filter(images[-1], 2)) & self.noise.measured[0][self.box],
            water,
        )

    def return_to_data(self, removed: Array, layers: Layers) -> Array:
        error = (self.settings.image_error_hu / 1000) ** 2 + 1e-12
        kept = error / (error + layers.deviations[0] ** 2)
        image = self.noise.images[0].copy()
        removed = without_specks(removed, layers.images[0], layers.noise[:, 0])
        removed -= _COARSE_KEPT * gaussian_filter(removed, 1.0)
        image[self.box] -= layers.water * (1 - kept) * removed
        return image


def route(scan: Scan, settings: DualDomainSettings, device: str) -> Route:
    """Return the route that suits the noise of a one-slice scan."""
    noise = scan.noise_or_estimate()
    if isinstance(noise, ImageNoise):
        return ImageRoute(noise, settings)
    return RayRoute(scan, noise, settings, device)
