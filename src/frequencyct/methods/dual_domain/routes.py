"""The first and last stages of dual-domain, which work in the domain where the noise lies.

The first stage makes a slice's layers: the slice at several degrees of smoothing, with fresh noise
that has been smoothed in the same ways. The last stage moves the network's estimate back towards
the data.

Making a route does the host's share of the work, such as measuring and drawing noise. From there
until the result, the slice's data stay on the device.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from frequencyct.methods.dual_domain.adaptive_filter import AdaptiveFilter
from frequencyct.methods.dual_domain.consistency import make_consistent
from frequencyct.methods.dual_domain.few_views import filled_views
from frequencyct.methods.dual_domain.settings import DualDomainSettings
from frequencyct.physics.blurs import blurred
from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.in_images import ImageNoise
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.placement import Placed, library, to_device, to_host
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.projection.exterior import without_exterior
from frequencyct.physics.units import median_in, object_mask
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

    images: Placed
    """The smoothed images (layer, row, column)."""
    deviations: Placed
    """The standard deviation of each layer's noise around each pixel."""
    noise: Placed
    """Fresh noise (draw, layer, row, column)."""
    body: Placed
    water: float
    """Water's attenuation or, where that is unknown, the object's."""

    @property
    def usual_noise(self) -> float:
        """The sharpest layer's median deviation in the body."""
        return max(median_in(self.deviations[0], self.body), LEAST_NOISE)


class Route(ABC):
    """The two stages, for a scan of one slice."""

    effort = 1.0
    """The share of the settings' steps that a fit to such slices takes."""

    @abstractmethod
    def layers(self, device: str) -> Layers: ...

    @abstractmethod
    def return_to_data(self, removed: Placed, layers: Layers) -> Array:
        """Return the attenuation, given what the network takes from the sharpest layer."""


class RayRoute(Route):
    """Smooths each ray by as much as its own noise calls for, and returns to the measured rays."""

    def __init__(
        self,
        scan: Scan,
        noise: NoiseModel,
        settings: DualDomainSettings,
        draws: int,
        rng: np.random.Generator,
    ) -> None:
        self.scan, self.settings, (sinogram,) = scan, settings, scan.sinogram
        transmission = blurred(np.exp(-sinogram), 1.5)
        expected = -np.log(transmission)
        variance, self.drawn = (
            noise.variance(expected),
            transmission * noise.draw_around(expected, draws, rng),
        )
        self.rays = np.stack([sinogram, variance])
        typical = min(median_in(variance, object_mask(sinogram)), _STARVED_MEDIAN)
        self.limits = [typical * limit for limit in settings.limits]
        self.unblurred = float(np.interp(np.min(noise.spectrum), _UNBLURRED, (0, 1)))

    def layers(self, device: str) -> Layers:
        """Counts are smoothed before the logarithm, which would bias the rays that have few."""
        geometry, self.device = self.scan.geometry, device
        self.sinogram, self.variance = to_device(self.rays, device)
        views, xp = filled_views(geometry, device), library(self.sinogram)
        smooth = AdaptiveFilter(self.variance, self.limits, geometry.full_turn)
        counts = smooth(xp.exp(-self.sinogram))
        images = views.fbp(-xp.log(counts))
        body, water = object_mask(blurred(images[-1], 2)), self.scan.water(images[-1])
        noise = xp.stack(
            [views.fbp(smooth(draw) / counts) / water for draw in to_device(self.drawn, device)]
        )
        power = blurred((noise[:LEAST_DRAWS] ** 2).mean(0), 5)
        return Layers(images / water, power**0.5, noise, body, water)

    def return_to_data(self, removed: Placed, layers: Layers) -> Array:
        s, geometry = self.settings, self.scan.geometry
        physics = projector(geometry, self.device)
        estimate = layers.water * (layers.images[0] - removed) * physics.inside
        estimate = filled_views(geometry, self.device).with_lost_detail(estimate, self.sinogram)
        if s.iterations * self.unblurred:
            estimate = make_consistent(
                estimate,
                deviation=self.unblurred * s.error * layers.water * layers.usual_noise,
                sinogram=without_exterior(self.sinogram, physics),
                variance=self.variance + (s.model_error * layers.water * geometry.pixel_mm) ** 2,
                physics=physics,
                iterations=s.iterations,
            )
        return to_host(estimate)


class ImageRoute(Route):
    """Blurs the image, which has no rays of its own to filter, and returns to its pixels."""

    effort = 9 / 16

    def __init__(
        self, noise: ImageNoise, settings: DualDomainSettings, draws: int, rng: np.random.Generator
    ) -> None:
        texture, water = noise.texture, noise.mu_water
        self.settings, self.whole, self.box = settings, noise.images[0], texture.box
        widths = np.linspace(0, _WIDEST_BLUR, len(settings.limits))
        image, drawn = self.whole[self.box] / water, texture.draw(draws, rng) / water
        images = np.stack([blurred(image, width) for width in widths])
        self._layers = Layers(
            images,
            np.stack([np.sqrt(texture.variance(width)) for width in widths]) / water,
            np.stack([blurred(drawn, width) for width in widths], 1),
            object_mask(blurred(images[-1], 2)) & noise.measured[0][self.box],
            water,
        )

    def layers(self, device: str) -> Layers:
        images, deviations, noise, body = (to_device(x, device) for x in self._layers[:-1])
        return Layers(images, deviations, noise, body, self._layers.water)

    def return_to_data(self, removed: Placed, layers: Layers) -> Array:
        error = (self.settings.image_error_hu / 1000) ** 2 + 1e-12
        kept = error / (error + layers.deviations[0] ** 2)
        removed = removed - _COARSE_KEPT * blurred(removed, 1.0)
        image = self.whole.copy()
        image[self.box] -= to_host(layers.water * (1 - kept) * removed)
        return image


def route(scan: Scan, settings: DualDomainSettings, draws: int, rng: np.random.Generator) -> Route:
    """Return the route that suits the noise of a one-slice scan, with so many draws of it."""
    noise = scan.noise_or_estimate()
    if isinstance(noise, ImageNoise):
        return ImageRoute(noise, settings, draws, rng)
    return RayRoute(scan, noise, settings, draws, rng)
