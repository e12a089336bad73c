"""Putting a reconstructed image inside a virtual scanner whose field of view covers its corners."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from frequencyct.physics.blurs import blurred, greatest, least
from frequencyct.physics.geometry import Array, Geometry, Mask, covering_geometry
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import AIR_HU

PADDING_HU = -2000.0
"""A value at or below this marks padding, and is not a measurement."""
BELOW_AIR_HU = -1400.0  # Air's noise stays above it; the mildest padding in use, -1500, does not.
_FADE = 5  # The number of pixels over which an image's cut edge fades to air.
_STRONG_EDGE_HU = 100  # A strong edge rises by at least this over three smoothed pixels.
_BODY_HU = -500
_VIEWS_A_PIXEL, _CHANNELS_A_PIXEL = 1440 / 512, 720 / 512
_SOURCE_RADII, _MAGNIFICATION = 2.7, 1085.6 / 595


def grid_pixels(shape: tuple[int, ...]) -> int:
    """Return the side of the square whose inscribed circle holds an image and its faded edge."""
    return 2 * (math.ceil(math.hypot(*shape[-2:]) / 2) + _FADE)


def image_geometry(pixels: int, pixel_mm: float) -> Geometry:
    """Return the default scanner, scaled to sample this grid as finely as it samples 512 × 512."""
    source = _SOURCE_RADII * pixels * pixel_mm / 2
    return covering_geometry(
        pixels,
        pixel_mm,
        views=8 * math.ceil(_VIEWS_A_PIXEL * pixels / 8),
        channels=2 * math.ceil(_CHANNELS_A_PIXEL * pixels / 2),
        source_axis_mm=source,
        source_detector_mm=source * _MAGNIFICATION,
    )


def project_image(attenuation: Array, geometry: Geometry, device: str = "cpu") -> Array:
    """Project an image without aliasing, which would cause streaks along rows and columns.

    Rays are traced at half the channels' pitch, and filtered to the detector's Nyquist frequency.
    """
    count = 2 * geometry.channels + 1
    fine = replace(geometry, channels=count, channel_mm=geometry.channel_mm / 2)
    spectrum = fft.dct(projector(fine, device).forward(attenuation), overwrite_x=True)
    cycles_a_channel = np.arange(count, dtype=np.float32) / count
    spectrum *= np.sin(np.pi / 2 * np.clip((0.5 - cycles_a_channel) / 0.1, 0, 1)) ** 2
    return fft.idct(spectrum, overwrite_x=True)[..., 1::2].copy()


def _window(shape: tuple[int, ...]) -> tuple[slice, slice]:
    top, left = ((grid_pixels(shape) - side) // 2 for side in shape[-2:])
    return slice(top, top + shape[-2]), slice(left, left + shape[-1])


def from_border(mask: Mask) -> Mask:
    """Return the connected regions of a mask that reach the image's edge."""
    if not mask.any():
        return mask
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    reaching = np.zeros(count + 1, bool)
    reaching[np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]] = True
    return mask & reaching[labels]


def padding(hu: Array) -> Mask:
    """Return a mask of one slice's padding, which usually lies outside the field of view."""
    return (hu <= PADDING_HU) | from_border(hu < BELOW_AIR_HU)


def blank(hu: Array) -> Mask:
    """Return a mask of one slice's unmeasured pixels: padding, and surroundings of constant air."""
    constant = (greatest(hu, 5, 5) == least(hu, 5, 5)) & (hu <= AIR_HU)
    return padding(hu) | from_border(greatest(constant, 5, 5))


def mark_padding(hu: Array, declared: Mask) -> Array:
    """Move declared padding far below air, or to air itself if its value is about that."""
    marked = np.where(np.abs(hu - AIR_HU) > 100, np.float32(PADDING_HU), np.minimum(hu, AIR_HU))
    return np.where(declared, marked, hu)


def embed(hu: Array) -> Array:
    """Centre images (..., row, column) in HU on the square grid, and replace padding with air.

    Where the frame or the padding cuts through the patient, the cut fades out beyond it.
    Otherwise a denoiser would blur air into the outermost real pixels.
    """
    side, window = grid_pixels(hu.shape), _window(hu.shape)
    grid = np.full((*hu.shape[:-2], side, side), AIR_HU, np.float32)
    for index in np.ndindex(hu.shape[:-2]):
        image, missing = grid[index], np.ones((side, side), bool)
        missing[window] = padding(hu[index])
        if missing.all():
            continue
        image[window] = hu[index]
        distance, nearest = ndimage.distance_transform_edt(missing, return_indices=True)
        weight = np.clip(2 * (1 - distance[missing] / (_FADE + 1)), 0, 1)
        image[missing] = AIR_HU + weight * (image[tuple(nearest[:, missing])] - AIR_HU)
    return grid


def crop[Value: np.generic](grid: NDArray[Value], shape: tuple[int, ...]) -> NDArray[Value]:
    """Return the part of the square grid on which `embed` puts images of this shape."""
    return grid[(..., *_window(shape))]


def measured_pixels(hu: Array) -> Mask:
    """Mark, on the square grid, the pixels of images (slice, row, column) that are not blank."""
    grid = np.zeros((len(hu), *[grid_pixels(hu.shape)] * 2), bool)
    crop(grid, hu.shape)[:] = [~blank(image) for image in hu]
    return grid


def mend_edges(original: Array, denoised: Array) -> Array:
    """Sharpen one slice's strong edges just enough to give the body its mean HU back.

    Projection, reconstruction and denoising all blur, which moves attenuation from the body
    into the air and the lungs. An offset would restore the mean too, but falsify every tissue.
    """
    smooth = blurred(np.where(padding(original), AIR_HU, denoised), 1)
    strong = np.clip((greatest(smooth, 3, 3) - least(smooth, 3, 3)) / _STRONG_EDGE_HU - 1, 0, 1)
    strong[blank(original) | greatest(padding(original), 9, 9)] = 0
    detail = strong * (smooth - blurred(smooth, 1))
    body = (original + denoised) / 2 > _BODY_HU
    if not body.any():
        return denoised
    lost, gained = (original - denoised)[body].mean(), detail[body].mean()
    # The constant holds the amount at zero in a slice that shows no outline.
    amount = np.clip(lost * gained / (gained**2 + 0.04), 0, 1.5)
    return denoised + amount * detail
