"""The jobs that run a method. They resume where they were stopped."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from frequencyct.io.atomic import atomic
from frequencyct.io.progress import Progress, file_digest
from frequencyct.io.provenance import stamp
from frequencyct.io.scanfile import append, read_scan
from frequencyct.methods.base import State
from frequencyct.pipeline.denoise import Denoiser
from frequencyct.pipeline.devices import peak_megabytes


def _denoiser(recipe: Mapping[str, Any], device: str) -> Denoiser:
    return Denoiser.named(recipe["method"], recipe["settings"], seed=recipe["seed"], device=device)


def train_model(
    scans: Sequence[Path],
    references: Sequence[Path],
    model: Path,
    recipe: Mapping[str, Any],
    code: str,
    device: str,
) -> None:
    """Fit the state that a scan's slices, or a data set's patients, share.

    There are `references` only for a supervised method, and they are other patients'.
    """
    import torch

    from frequencyct.study.stages.case_files import read_labelled

    denoiser = _denoiser(recipe, device)
    progress = Progress(model, recipe, code, device, *map(file_digest, [*scans, *references]))
    data = list(map(read_labelled, scans, references) if references else map(read_scan, scans))
    start = time.perf_counter()
    state = denoiser.fit_shared(data, progress.folder / "checkpoint.pt")
    cost = {"training_s": time.perf_counter() - start, "peak_mb": peak_megabytes()}
    with atomic(model) as scratch:
        torch.save({"state": state, "provenance": stamp(denoiser.record()), **cost}, scratch)
    progress.clear()


def _read_model(model: Path | None) -> dict[str, Any]:
    if model is None:
        return {"state": None, "training_s": 0.0, "peak_mb": 0.0}
    import torch

    return torch.load(model, map_location="cpu")


def _parameters(state: State) -> int:
    buffers = ("running_mean", "running_var", "num_batches_tracked")
    sizes = (np.prod(np.shape(value)) for key, value in state.items() if not key.endswith(buffers))
    return int(sum(sizes))


def denoise_case(
    scan: Path,
    scored: Path,
    model: Path | None,
    image: Path,
    recipe: Mapping[str, Any],
    code: str,
    device: str,
) -> None:
    """Denoise and reconstruct a case's scored slices."""
    denoiser, shared = _denoiser(recipe, device), _read_model(model)
    indices = json.loads(scored.read_text())[: recipe["slices"]]
    progress = Progress(image, recipe, code, *(file_digest(path) for path in (scan, model) if path))
    pending = [index for index in indices if not progress.has(index)]
    print(f"{len(indices) - len(pending)} of {len(indices)} slices were done already")
    size = denoiser.slices_at_once(read_scan(scan, indices[:1]))
    for first in range(0, len(pending), size):
        batch = pending[first : first + size]
        part, start = read_scan(scan, batch), time.perf_counter()
        states = [shared["state"]] * len(part) if model else denoiser.fit_each(part)
        results = [denoiser.denoise_slice(part.take([i]), state) for i, state in enumerate(states)]
        seconds = (time.perf_counter() - start) / len(part)
        for index, number, state, result in zip(batch, part.numbers, states, results, strict=True):
            cost = {"seconds": [seconds], "parameters": [_parameters(state)]}
            progress.save(index, image=result.image, numbers=[number], **cost)
    with atomic(image) as scratch, h5py.File(scratch, "w") as file:
        for index in indices:
            for name, array in progress.load(index).items():
                append(file, name, array)
        file.attrs["provenance"] = stamp(denoiser.record() | {"method_code": code})
        file.attrs["device"] = device
        file.attrs["training_s"] = shared["training_s"]
        file.attrs["peak_mb"] = max(peak_megabytes(), shared["peak_mb"])
    progress.clear()
