"""Measuring a method's task-based image quality, and its robustness to flawed scanners."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.evaluation.lesions import CALCIFICATION_HU, CALCIFICATION_MM, soft_tissue
from frequencyct.evaluation.metrics import body_mask, fidelity
from frequencyct.evaluation.observer import CHANNELS, detectability, held_out_scores, over_sites
from frequencyct.evaluation.regions import radial_profile
from frequencyct.evaluation.spots import false_spots
from frequencyct.evaluation.transfer import deviation_of, repeat_spectrum, transfer_function
from frequencyct.physics.embedding import grid_pixels
from frequencyct.physics.geometry import Array
from frequencyct.physics.phantoms import (
    INSERT_CONTRASTS_HU,
    INSERT_RADIUS_MM,
    INSERTS,
    UNIFORM_RADIUS_MM,
)
from frequencyct.scan import InputError
from frequencyct.study.stages.case_files import read_images, read_reference
from frequencyct.study.stages.conditions import sites_of

TASK_COLUMNS = ("variant", "measure", "of", "frequency", "value", "low", "high")
ROBUSTNESS_COLUMNS = ("variant", "condition", "patient", "case", "psnr", "ssim", "window")
Rows = Iterator[dict[str, Any]]


def _read(reference: str, images: Any, embedded: bool = False) -> tuple[Array, Array, float]:
    """Return the reference image, the result images and the pixel size in mm.

    Only the first scored slice of each file is read. `images` is a path or nested lists of paths,
    and the nesting gives the leading axes of the array of results. Results that are `embedded`
    lie on the larger grid that an image without raw data is given.
    """
    known, paths = read_reference(Path(reference)), np.array(images)
    if known.image is None:
        raise InputError(f"{reference}: this case has no reference image")
    slices, *shape = known.scan_shape
    side = grid_pixels(tuple(shape)) if embedded else shape[0]
    stored = known._replace(scan_shape=(slices, side, side), field_of_view=(shape[0], shape[1]))
    stack = np.stack([stored.crop(read_images(Path(path), stored)[0]) for path in paths.flat])
    return known.image[0], stack.reshape(*paths.shape, *stack.shape[1:]), known.pixel_mm


def _lesions(
    cases: Sequence[Mapping[str, Any]], given: str, diameter_mm: float, contrast_hu: float
) -> Rows:
    """Yield the rows of a method that was `given` each `scan`, or only its `image`."""
    embedded = given == "image"
    parts = []
    spots = []
    for case in cases:
        reference = case["reference"]
        sites = sites_of(Path(reference), diameter_mm)
        anatomy, images, pixel_mm = _read(reference, case["images"], embedded)
        spots += false_spots(np.concatenate(images), anatomy, pixel_mm)
        present, absent = sites.present_and_absent(images)
        by_fbp = np.subtract(*sites.present_and_absent(_read(reference, case["fbp_images"])[1]))
        shares = [sites.contrast(x) / contrast_hu for x in (present - absent, absent)]
        specks = sites_of(Path(reference), diameter_mm, CALCIFICATION_MM)
        calcified = specks.filled(_read(reference, case["calcifications"], embedded)[1], 0)
        shares.append(specks.contrast(calcified)[:, None] / CALCIFICATION_HU)
        parts.append([sites.channels(present - absent), sites.channels(by_fbp), *shares])
    ours, fbps, kept, invented, calcium = map(np.concatenate, zip(*parts, strict=True))
    if len(kept) < 3 * CHANNELS:
        raise InputError(
            f"tasks: these cases have room for only {len(kept)} lesions in soft tissue; add cases "
            "or make the lesion smaller"
        )
    scores = held_out_scores(ours), held_out_scores(fbps)
    yield {"measure": "pairs", "of": given, "value": kept.size}
    for measure, interval in {
        "detectability": over_sites(detectability, scores[0]),
        "ratio": over_sites(lambda a, b: detectability(a) / detectability(b), *scores),
        "contrast kept": over_sites(np.mean, kept),
        "false lesions": over_sites(np.mean, invented > 0.5),
        "calcifications kept": over_sites(np.mean, calcium),
        "false bright spots": over_sites(np.mean, np.array(spots)),
    }.items():
        yield {"measure": measure, "of": given, **interval._asdict()}


def _curve(measure: str, of: object, frequency: np.ndarray, values: np.ndarray) -> Rows:
    for at, value in zip(frequency.tolist(), values.tolist(), strict=True):
        yield {"measure": measure, "of": of, "frequency": at, "value": value}


def _noise(background: str, draws: Array, where: np.ndarray, pixel_mm: float) -> Rows:
    spectrum = repeat_spectrum(draws, where, pixel_mm)
    yield {"measure": "deviation", "of": background, "value": deviation_of(spectrum, pixel_mm)}
    yield from _curve("nps", background, *radial_profile(spectrum, pixel_mm))


def _cylinder(true: Array, draws: Array, pixel_mm: float) -> Rows:
    x = (np.arange(len(true)) - (len(true) - 1) / 2) * pixel_mm
    y, mean = -x[:, None], draws.mean(0)
    uniform = np.hypot(x, y) < UNIFORM_RADIUS_MM
    yield from _noise("uniform", draws, uniform, pixel_mm)
    yield {"measure": "error", "of": 0, "value": float((mean - true)[uniform].mean())}
    half = round(1.4 * INSERT_RADIUS_MM / pixel_mm)
    for contrast in INSERT_CONTRASTS_HU:
        centres = [(at_x, at_y) for hu, at_x, at_y in INSERTS if hu == contrast]
        core = np.any([np.hypot(x - a, y - b) < 0.6 * INSERT_RADIUS_MM for a, b in centres], 0)
        yield {"measure": "error", "of": contrast, "value": float((mean - true)[core].mean())}
        corners = [np.searchsorted(x, [-b, a]) - half for a, b in centres]
        both = np.stack([mean, true])
        patches = np.stack([both[:, r : r + 2 * half, c : c + 2 * half] for r, c in corners], 1)
        yield from _curve("ttf", contrast, *transfer_function(patches[0], patches[1], pixel_mm))


def _bias(patients: Sequence[Mapping[str, str]]) -> Rows:
    """Yield the mean error in soft tissue, in HU, averaged over the cases.

    `low` and `high` are the lowest and highest error of any case, not a confidence interval.
    """
    errors = []
    for case in patients:
        true, image, _ = _read(case["reference"], case["image"])
        if (soft := soft_tissue(true, 2)).any():
            errors.append(float((image - true)[soft].mean()))
    yield {
        "measure": "bias",
        "value": float(np.mean(errors)),
        "low": min(errors),
        "high": max(errors),
    }


def measure_tasks(variant: str, files: Mapping[str, Any], lesion: Mapping[str, float]) -> Rows:
    """Yield one method's rows of tasks.csv, given the `files` from `Probes.task_files`.

    Noise on an anatomical background is measured in the first of the cases with lesions.
    """
    first_case, cylinder = files["lesions"][0], files["cylinder"]
    anatomy, draws, pixel_mm = _read(first_case["reference"], first_case["images"])
    for rows in (
        _lesions(files["lesions"], "scan", **lesion),
        _lesions(in_images, "image", **lesion) if (in_images := files["lesions_in_images"]) else (),
        _cylinder(*_read(cylinder["reference"], cylinder["images"])),
        _noise("anatomical", draws, body_mask(anatomy), pixel_mm),
        _bias(files["patients"]),
    ):
        yield from ({"variant": variant, **row} for row in rows)


def measure_robustness(files: Sequence[Mapping[str, Any]]) -> Rows:
    for row in files:
        known = read_reference(Path(row["reference"]))
        true, result, _ = _read(row["reference"], row["image"])
        yield {**row["labels"], **fidelity(known.crop(result), known.crop(true), known.in_hu)}
