"""Scoring images against a reference, by the measures of the studies."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.bars import bar, showing
from frequencyct.evaluation.metrics import fidelity, windowed
from frequencyct.io.images.formats import open_images
from frequencyct.io.images.volume import HeldVolume, Volume
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.arrays import Denoised
from frequencyct.scan import InputError, as_array

_SSIM_SIDE = 7


def compare(
    image: Any, reference: Any, window: tuple[float, float] | None = None
) -> dict[str, Any]:
    """Score images against a reference, with the code that scores a study.

    A reference in HU is scored on [-1000, 1000] HU, to which both images are clipped. One in any
    other unit is not clipped, and gives its own range to PSNR and SSIM. The errors of a stack are
    pooled, and its SSIM is the mean over the slices.

    Args:
        image: An array or a tensor (row, column) or (slice, row, column), a result of `denoise`,
            or a volume or a path as for `open_images`.
        reference: The truth, in any of those forms. Where it holds NaN, no error is counted.
        window: The lowest and the highest value, in place of those above. Both images are clipped.

    Returns:
        `psnr` in dB, `ssim`, and the `window` that they were taken on. In HU, and without `window`,
        also `psnr_soft` and `ssim_soft` on [-160, 240] HU, and `rmse_hu` and `bias_hu` in the body.

    Example:
        >>> import numpy as np
        >>> import frequencyct
        >>> truth = np.pad(np.ones((16, 16)), 8)
        >>> scores = frequencyct.compare(truth + 0.01, truth)
        >>> round(scores["psnr"], 1), scores["window"]
        (40.0, "the reference's range")
    """
    ours, theirs = _volume(image, "the image"), _volume(reference, "the reference")
    _check_alike(ours, theirs)
    limits = None if window is None else _limits(window)
    with showing(None):
        low, high = limits or _range(theirs)
        in_hu = low < 0 and theirs.in_hu  # A volume of flat regions alone passes for HU.
        rows = []
        for index in bar(range(len(theirs)), "compare", "slice", delay=2):
            pair = _pair(ours, theirs, index)
            if limits:
                psnr, ssim = windowed(*pair, limits)
                rows.append({"psnr": psnr, "ssim": ssim, "window": "[{:g}, {:g}]".format(*limits)})
            else:
                rows.append(fidelity(*pair, in_hu, high - low))
    return {key: _pooled(key, [row[key] for row in rows]) for key in rows[0]}


def _volume(given: Any, name: str) -> Volume:
    if isinstance(given, str | PathLike):
        return open_images(Path(given))
    if isinstance(given, Volume):
        return given
    return HeldVolume(given.image if isinstance(given, Denoised) else given, 1.0, name)


def _check_alike(ours: Volume, theirs: Volume) -> None:
    shapes = [(len(volume), *volume.shape) for volume in (ours, theirs)]
    if shapes[0] != shapes[1]:
        raise InputError(
            f"{ours.path} has the shape {shapes[0]}, but {theirs.path} has {shapes[1]}, as "
            "(slices, rows, columns)"
        )
    if min(ours.shape) < _SSIM_SIDE:
        raise InputError(f"{ours.path}: SSIM needs at least {_SSIM_SIDE} pixels a side")
    if ours.placed and theirs.placed:
        first, second = (volume.steps_mm()[len(volume) == 1 :] for volume in (ours, theirs))
        if not np.allclose(first, second, 0.02, 0.02 * theirs.pixel_mm):
            raise InputError(
                f"{ours.path} and {theirs.path} differ in the direction or spacing of their "
                "voxels; resample one onto the other's grid"
            )


def _limits(window: Any) -> tuple[float, float]:
    ends = as_array(window, "the window")
    if ends.shape != (2,) or not 0 < float(ends[1]) - float(ends[0]) < np.inf:
        raise InputError("the window must be two numbers: the lowest value, and then the highest")
    return float(ends[0]), float(ends[1])


def _range(volume: Volume) -> tuple[float, float]:
    planes = (volume.read(index).ravel() for index in range(len(volume)))
    ends = np.ravel([(np.fmin.reduce(plane), np.fmax.reduce(plane)) for plane in planes])
    low, high = float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))
    if not high > low:
        raise InputError(f"{volume.path}: it is constant, so PSNR needs a window")
    return low, high


def _pair(ours: Volume, theirs: Volume, index: int) -> tuple[Array, Array]:
    (image,), (reference,) = ours.read(index), theirs.read(index)
    unknown = np.isnan(reference)
    if np.isnan(image[~unknown]).any():
        raise InputError(f"{ours.path}: slice {index} holds NaN where the reference has values")
    image[unknown] = reference[unknown] = np.nan_to_num(np.fmin.reduce(reference.ravel()))
    return image, reference


def _pooled(key: str, values: list[Any]) -> Any:
    if key == "window":
        return values[0]
    if not (known := np.array(values)[~np.isnan(values)]).size:
        return np.nan
    if key.startswith("psnr"):
        with np.errstate(divide="ignore"):
            return float(-10 * np.log10(np.mean(10 ** (-known / 10))))
    return float(np.sqrt(np.mean(known**2)) if key == "rmse_hu" else known.mean())
