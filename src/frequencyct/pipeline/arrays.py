"""The Python API for scans and images that are held in memory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frequencyct.bars import showing
from frequencyct.io.images.volume import HeldVolume
from frequencyct.io.modelfile import Model
from frequencyct.io.progress import FinishedSlice
from frequencyct.methods.base import Budget
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.models import applying, choose_runner
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.sources.base import Source
from frequencyct.pipeline.sources.images import Images
from frequencyct.pipeline.sources.scans import HeldScan
from frequencyct.scan import Scan


class Denoised(NamedTuple):
    image: Array
    """The images (slice, row, column), in HU where the scan allows it and otherwise in 1/mm."""
    sinogram: Array | None
    """The denoised line integrals (slice, view, channel), from a method that gives them."""


def _in_memory(runner: Runner, model: Model | None, source: Source, sinograms: bool) -> Denoised:
    finished: dict[int, FinishedSlice] = {}
    with showing(None):
        runner, state = applying(runner, model, source)
        runner.run(source, finished, state=state, sinograms=sinograms)
    slices = [finished[index] for index in range(len(source))]
    rays = [one.sinogram for one in slices if one.sinogram is not None]
    return Denoised(np.stack([one.image for one in slices]), np.stack(rays) if rays else None)


def denoise(
    scan: Scan,
    method: str | None = None,
    settings: Mapping[str, Any] | None = None,
    budget: Budget = "quick",
    seed: int | None = None,
    device: str = "auto",
    strength: float = 1.0,
    model: Path | str | None = None,
) -> Denoised:
    """Denoise a scan. A method that is meant for a data set learns from the scan itself.

    Args:
        scan: A scan from `simulate`, `read_scan` or `open_input(...).scan`.
        method: A name that `frequencyct methods` lists, or `module:Class`. By default, it is
            the method of `model`, or else dual-domain.
        settings: Settings of the method, which override those of the budget.
        budget: The effort of a learned method, `quick` or `published`.
        seed: The seed of the method's random numbers. By default, that of `model`, or else 0.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        strength: The share of the method's change that is applied, from 0 to 1.
        model: A model file to apply, in place of a fit.
    """
    runner, fitted = choose_runner(method, settings, budget, seed, device, strength, model)
    return _in_memory(runner, fitted, HeldScan(scan), sinograms=True)


def denoise_images(hu: Array, pixel_mm: float, method: str | None = None, **options: Any) -> Array:
    """Denoise reconstructed images, and return them on their own grid and in their own unit.

    Args:
        hu: One image (row, column) or a stack (slice, row, column), in HU or any other unit
            of attenuation. NaN is padding.
        pixel_mm: The side of a pixel.
        method: A name that `frequencyct methods` lists, or `module:Class`.
        options: The `settings`, `budget`, `seed`, `device`, `strength` and `model` of `denoise`.
    """
    runner, fitted = choose_runner(method, **options)
    source = Images(HeldVolume(hu, pixel_mm), runner.device)
    return _in_memory(runner, fitted, source, sinograms=False).image.reshape(hu.shape)
