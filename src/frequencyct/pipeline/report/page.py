"""Putting the report together, as one file that loads nothing else."""

import base64
import io
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

import frequencyct
from frequencyct.evaluation.change import STRUCTURE_LIMIT
from frequencyct.io.preview import difference_reach, display_window
from frequencyct.io.progress import Progress
from frequencyct.physics.embedding import crop
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.evidence import Evidence, amount, as_pair
from frequencyct.pipeline.fingerprint import without_paths
from frequencyct.pipeline.finishing import unchanged
from frequencyct.pipeline.report import charts
from frequencyct.pipeline.report.held_out import HeldOut, score_held_out
from frequencyct.pipeline.report.planes import Plane, planes
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.sources.base import Source, spread_out
from frequencyct.scan import InputError

log = logging.getLogger(__name__)

_SPECTRUM_SLICES = 8


def write_report(
    path: Path,
    runner: Runner,
    source: Source,
    kept: Progress,
    indices: Sequence[int],
    evidence: Evidence,
) -> None:
    views = planes(source, indices, lambda index: kept[index].image, evidence.flagged[:1])
    slices = np.stack([picture.images for picture in views[0].pictures], 1)
    stated = source.volume.window() if source.volume else None
    window = display_window(slices[1], source.unit, stated)
    reach = difference_reach(slices[0] - slices[1], window)
    drawn = {}
    if evidence.slices:
        drawn["along"] = _embedded(charts.along_the_scan(evidence), "svg+xml")
        drawn["spectra"] = _embedded(_spectra(source, kept, evidence), "svg+xml")
    environment = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("page.html").render(
        version=frequencyct.__version__,
        method=runner.method.name,
        settings=without_paths(runner.settings)
        | {"seed": runner.seed, "strength": runner.strength},
        count=len(indices),
        shape=source.shape,
        evidence=evidence,
        cautions=source.cautions,
        limit=STRUCTURE_LIMIT,
        window=[*map(amount, window)],
        from_header=bool(stated),
        reach=amount(reach),
        planes=[_for_the_viewer(plane, window, reach) for plane in views],
        charts=drawn,
        held_out=_held_out(runner, source, list(evidence.slices) or indices),
    )
    path.write_text(page, encoding="utf-8")


def _spectra(source: Source, kept: Progress, evidence: Evidence) -> bytes:
    indices, volume = list(evidence.slices), source.volume
    pairs = []
    for place in spread_out(len(indices), _SPECTRUM_SLICES):
        scan = source.scan([indices[place]])
        before, after = unchanged(scan), kept[indices[place]].image
        if volume:  # The pair is measured on the scan's own grid and scale.
            after, change = before.copy(), np.nan_to_num(after - source.output(before))
            crop(after, source.shape)[:] += change / volume.scale.step
        pairs.append(as_pair(scan, before, after).flat_patches)
    spaced = volume.has_spacing if volume else source.unit != "1/pixel"
    before, after = np.concatenate(pairs, 1) * (volume.scale.step if volume else 1)
    return charts.spectra(
        before, after, evidence.unit, (volume or source).pixel_mm if spaced else None
    )


def _held_out(runner: Runner, source: Source, indices: Sequence[int]) -> HeldOut | str:
    """Return the scores of the middle slice, or else the reason why there are none."""
    if source.origin == "image":
        return "The input holds reconstructed images, and so no views to hold out."
    try:
        log.info("report: running %s again, on half of the views of one slice", runner.method.name)
        return score_held_out(runner, source, indices[len(indices) // 2])
    except (InputError, FloatingPointError) as error:
        log.warning("the report has no score on held-out views: %s", error)
        return "The method could not be run on half of this scan’s views."


def _for_the_viewer(plane: Plane, window: tuple[float, float], reach: float) -> dict[str, Any]:
    pictures = [
        {
            "caption": caption,
            "before": _png(before, *window),
            "after": _png(after, *window),
            "difference": _png(np.nan_to_num(before - after), -reach, reach),
        }
        for caption, (before, after) in plane.pictures
    ]
    return {"name": plane.name, "aspect": plane.aspect, "pictures": pictures}


def _png(image: Array, low: float, high: float) -> str:
    grey = np.nan_to_num((image.astype(float) - low) / (high - low)).clip(0, 1)
    content = io.BytesIO()
    Image.fromarray((255 * grey).round().astype(np.uint8)).save(content, "PNG")
    return _embedded(content.getvalue(), "png")


def _embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
