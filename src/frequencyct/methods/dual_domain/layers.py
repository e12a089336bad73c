"""A slice at several degrees of smoothing, with fresh noise that has been through the same."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct.methods.dual_domain.adaptive_filter import AdaptiveFilter
from frequencyct.methods.dual_domain.noise_colour import no_noisier_than
from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.in_images import noise_like_image
from frequencyct.physics.noise.in_rays import noise_of_sinogram
from frequencyct.physics.projection.base import Projector
from frequencyct.physics.units import MU_WATER
from frequencyct.scan import Scan

LEAST_DRAWS = 2
_STARVED_MEDIAN = 0.0075
"""The limits stop following the median here: the logarithm of a few counts is far from linear."""
_WIDEST_BLUR = 1.3  # Pixels, for an image without raw data.


class Layers(NamedTuple):
    """In units of `water`, sharpest first."""

    images: Array
    """(layer, row, column)"""
    deviations: Array
    """Of each layer's noise, around each pixel."""
    noise: Array
    """(draw, layer, row, column)"""
    body: np.ndarray
    water: float
    """Water's attenuation or, where that is unknown, the object's."""


def _object(data: Array) -> np.ndarray:
    high = np.quantile(data[::4, ::4], 0.99)
    return data >= min(0.1 * high, high)


def _expected_counts(scan: Scan) -> Array:
    """As a fraction of the open beam's."""
    return gaussian_filter(np.exp(-scan.sinogram[0]), 1.5)


def ray_variance(scan: Scan) -> Array:
    """Of a one-slice scan, under its noise model or else an estimated one."""
    model = scan.noise or noise_of_sinogram(scan.sinogram)
    return model.variance(-np.log(_expected_counts(scan)))


def _of_rays(
    scan: Scan, limits: Sequence[float], physics: Projector, white: Array
) -> tuple[Array, Array]:
    """Counts are smoothed before the logarithm, which would bias the rays that have few."""
    variance, sinogram = ray_variance(scan), scan.sinogram[0]
    through = _object(sinogram)
    white = no_noisier_than(sinogram, variance, through, white)
    typical = min(float(np.median(variance[through])), _STARVED_MEDIAN)
    smooth = AdaptiveFilter(variance, [typical * k for k in limits], scan.geometry.full_turn)
    counts, spread = smooth(np.exp(-sinogram)), _expected_counts(scan) * np.sqrt(variance)
    noise = [physics.fbp(smooth(spread * draw) / counts) for draw in white]
    return physics.fbp(-np.log(counts)), np.stack(noise)


def noise_layers(
    scan: Scan, limits: Sequence[float], draws: int, physics: Projector, seed: int
) -> Layers:
    """Of a one-slice scan. Each layer's rays have at most a limit times their median variance.

    An image has no rays of its own to filter, so its layers are plain blurs.
    """
    white = np.random.default_rng(seed).standard_normal((draws, *scan.sinogram[0].shape), "f")
    if scan.image is None:
        images, noise = _of_rays(scan, limits, physics, white)
    else:
        image, widths = scan.image[0], np.linspace(0, _WIDEST_BLUR, len(limits))
        own = noise_like_image(image, scan.sinogram[0], physics, scan.mu_water or MU_WATER, white)
        images = np.stack([gaussian_filter(image, width) for width in widths])
        noise = np.stack([gaussian_filter(own, (0, width, width)) for width in widths], 1)
    blurred = gaussian_filter(images[-1], 2)
    body = _object(blurred)
    water = scan.mu_water or float(np.median(np.abs(blurred[body]))) or 1.0
    power = gaussian_filter(np.mean((noise[:LEAST_DRAWS] / water) ** 2, 0), (0, 5, 5))
    return Layers(images / water, np.sqrt(power), noise / water, body, water)
