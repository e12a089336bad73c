"""Making a scan of what is not one: reconstructed images, or measured line integrals."""

from collections.abc import Sequence

import numpy as np

from frequencyct.physics.embedding import (
    blank,
    crop,
    embed,
    image_geometry,
    mend_edges,
    project_image,
)
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.in_rays import noise_of_sinogram, photons_like_image
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.preprocess.coverage import check_coverage
from frequencyct.physics.preprocess.detector import check_line_integrals
from frequencyct.physics.units import MU_WATER, to_attenuation
from frequencyct.scan import InputError, Scan

_NOISE_SLICES = 3


def spread_out(count: int, most: int) -> list[int]:
    """At most `most` indices below `count`, each in the middle of an equal share."""
    shares = min(count, most)
    return [(2 * share + 1) * count // (2 * shares) for share in range(shares)]


def scan_from_images(
    hu: Array, pixel_mm: float, numbers: Sequence[int] = (), device: str = "cpu"
) -> Scan:
    """Project one image or a stack in HU, on the grid of `embed`, which covers its corners.

    The noise model is the one under which FBP would be as noisy as the images are.
    """
    if hu.ndim not in (2, 3) or not hu.size or not np.isfinite(hu).all():
        raise InputError("the image must be a finite array, (row, column) or (slice, row, column)")
    if not 0 < pixel_mm < np.inf:
        raise InputError(f"the pixel size must be positive, not {pixel_mm:g} mm")
    image = to_attenuation(embed(hu.reshape(-1, *hu.shape[-2:])))
    geometry = image_geometry(image.shape[-1], pixel_mm)
    sinogram = project_image(image, geometry, device)
    photons = [
        photons_like_image(image[index], sinogram[index], geometry, MU_WATER, device)
        for index in spread_out(len(image), _NOISE_SLICES)
    ]
    noise = NoiseModel(float(np.median(photons)), 0.0)
    return Scan(sinogram, geometry, noise, "image", MU_WATER, image, tuple(numbers))


def restore(hu: Array, scan: Scan, denoised: Array) -> Array:
    """Bring what was made of `scan_from_images(hu)`, in HU, back to the grid of `hu`.

    Pixels that hold no measurement keep their value, and the body its mean. The change is what
    is carried over, so a method that changes nothing returns `hu` without a rounding error.
    """
    stack = hu.reshape(-1, *hu.shape[-2:])
    change = crop(denoised - scan.in_units(scan.reconstruction()), hu.shape)
    change[np.stack([blank(image) for image in stack])] = 0
    mended = [mend_edges(*pair) for pair in zip(stack, stack + change, strict=True)]
    return np.reshape(mended, hu.shape).astype(np.float32)


def scan_from_line_integrals(
    sinogram: Array, geometry: Geometry, mu_water: float | None = None, numbers: Sequence[int] = ()
) -> Scan:
    """Measured -ln(counts / flat), (view, channel) or (slice, view, channel).

    The noise model is estimated from the data. Without `mu_water`, images are not in HU.
    """
    stack = np.asarray(sinogram, np.float32).reshape(-1, *sinogram.shape[-2:])
    try:
        check_coverage(geometry)
        check_line_integrals(stack)
    except ValueError as error:
        raise InputError(str(error)) from None
    noise = noise_of_sinogram(stack[spread_out(len(stack), _NOISE_SLICES)])
    return Scan(stack, geometry, noise, "measured", mu_water, None, tuple(numbers))
