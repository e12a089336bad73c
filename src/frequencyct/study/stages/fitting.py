"""The jobs that run a method. They resume where they were stopped."""

import io
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.atomic import drafting
from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.progress import Progress
from frequencyct.io.provenance import stamp
from frequencyct.io.scanfile import read_scan
from frequencyct.pipeline.devices import peak_megabytes, stopwatch
from frequencyct.pipeline.fingerprint import file_digest
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.sources.scans import ScanFile
from frequencyct.study.stages.case_files import read_labelled

log = logging.getLogger(__name__)


def _runner(recipe: Mapping[str, Any], device: str) -> Runner:
    return Runner.named(recipe["method"], recipe["settings"], seed=recipe["seed"], device=device)


@contextmanager
def _forgiving_a_trial(recipe: Mapping[str, Any]) -> Iterator[None]:
    """A search has to try some settings that are too bold, so a trial may diverge."""
    try:
        yield
    except FloatingPointError as error:
        if not recipe.get("may_diverge"):
            raise
        log.warning("%s, so this trial gets the score of plain FBP", error)


def train_model(
    *,
    scans: Sequence[Path],
    references: Sequence[Path],
    one_case: bool,
    model: Path,
    recipe: Mapping[str, Any],
    device: str,
) -> None:
    """Fit the state that a case's slices, or a data set's patients, share.

    Args:
        scans: The noisy scan files to learn from.
        references: Their reference files, for a supervised method only.
        one_case: Whether the model is for the one scan that it learns from. It is then fitted
            just as the command would fit it. Otherwise it learns from every slice.
        model: The file to write.
        recipe: The method, its settings and its seed.
        device: The device to fit on.
    """
    import torch

    runner = _runner(recipe, device)
    with drafting(model) as draft:
        key = runner.record() | {"data": list(map(file_digest, [*scans, *references]))}
        checkpoint, elapsed = Progress(draft, key).checkpoint, stopwatch(device)
        state, diverged = None, True
        with _forgiving_a_trial(recipe):
            if one_case:
                state = runner.fit(ScanFile(scans[0]), checkpoint)
            else:
                data = (
                    map(read_labelled, scans, references) if references else map(read_scan, scans)
                )
                state = runner.fit_scans(list(data), checkpoint)
            diverged = False
        facts = {"diverged": diverged, "training_s": elapsed(), "peak_mb": peak_megabytes()}
        content = io.BytesIO()
        torch.save({"state": state, "provenance": stamp(runner.record()), **facts}, content)
        draft.scratch.write_bytes(content.getbuffer())
        draft.publish()


def _read_model(model: Path | None) -> dict[str, Any]:
    if model is None:
        return {"state": None, "diverged": False, "training_s": 0.0, "peak_mb": 0.0}
    import torch

    return torch.load(model, map_location="cpu")


def denoise_case(
    *,
    scan: Path,
    scored: Path,
    model: Path | None,
    image: Path,
    recipe: Mapping[str, Any],
    device: str,
) -> None:
    """Denoise the slices of a scan that the `scored` file lists, and write them to `image`."""
    runner, shared = _runner(recipe, device), _read_model(model)
    indices = json.loads(scored.read_text())[: recipe["slices"]]
    with drafting(image) as draft:
        key = runner.record() | {"data": [file_digest(path) for path in (scan, model) if path]}
        kept, peak_mb = Progress(draft, key), shared["peak_mb"]
        if not shared["diverged"]:
            with _forgiving_a_trial(recipe):
                runner.run(ScanFile(scan), kept, indices=indices, state=shared["state"])
        if diverged := [index for index in indices if index not in kept]:
            Runner.named("fbp", device=device).run(ScanFile(scan), kept, indices=diverged)
        with new_hdf5(draft.scratch) as file:
            for finished in (kept[index] for index in indices):
                file.append("image", finished.image[None])
                file.append("numbers", np.array([finished.number]))
                file.append("seconds", np.array([finished.seconds]))
                file.append("parameters", np.array([finished.parameters]))
                peak_mb = max(peak_mb, finished.peak_mb)
            file.attrs.update(provenance=stamp(runner.record()), device=device, peak_mb=peak_mb)
            file.attrs["training_s"] = shared["training_s"]
        draft.publish()
