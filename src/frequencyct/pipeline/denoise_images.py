"""Denoising reconstructed images that are held in memory."""

from typing import Any

from frequencyct.methods.registry import DEFAULT_METHOD
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.denoise import denoise
from frequencyct.pipeline.to_scan import restore, scan_from_images


def denoise_images(
    hu: Array, pixel_mm: float, method: str = DEFAULT_METHOD, **options: Any
) -> Array:
    """One image or a stack in HU, denoised on its own grid. The options are `denoise`'s."""
    scan = scan_from_images(hu, pixel_mm)
    return restore(hu, scan, denoise(scan, method, **options).image)
