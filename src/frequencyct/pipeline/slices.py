"""Denoising every slice of an input, on all cores or a GPU, keeping each as it is finished."""

import logging
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config

from frequencyct.io.progress import Progress
from frequencyct.methods.base import State
from frequencyct.pipeline.denoise import Denoiser
from frequencyct.pipeline.devices import peak_megabytes
from frequencyct.pipeline.sources.opening import Source, open_input
from frequencyct.pipeline.to_scan import spread_out
from frequencyct.scan import Scan

log = logging.getLogger(__name__)

LONG = 8
"""From this many slices, an input is worth worker processes, and worth resuming."""
_RUNS, _RUN_LENGTH = 4, 4
_SAMPLE_BYTES = 2**29


def training_sample(source: Source) -> list[Scan]:
    """A few short runs of adjacent slices, spread over the input, whatever its length."""
    count, each = len(source), source.scan([0]).sinogram.nbytes
    runs = int(np.clip(_SAMPLE_BYTES // (each * _RUN_LENGTH), 1, _RUNS))
    if count <= runs * _RUN_LENGTH:
        return [source.scan(range(count))]
    starts = [middle - _RUN_LENGTH // 2 for middle in spread_out(count, runs)]
    return [source.scan(range(start, start + _RUN_LENGTH)) for start in starts]


def _denoise(
    source: Source,
    indices: Sequence[int],
    denoiser: Denoiser,
    state: State | None,
    kept: Progress,
    sinograms: bool,
) -> int:
    scans = [source.scan([index]) for index in indices]
    states = denoiser.fit_each(*scans) if state is None else [state] * len(scans)
    for index, scan, own in zip(indices, scans, states, strict=True):
        result = denoiser.denoise_slice(scan, own)
        extra = {"sinogram": result.sinogram} if sinograms else {}
        kept.save(index, image=source.finish([index], scan, result.image), **extra)
    return len(indices)


@lru_cache(maxsize=1)
def _reopened(opening: tuple[Any, ...], _version: Path) -> Source:
    return open_input(*opening)


def _denoise_in_worker(opening: tuple[Any, ...], version: Path, *job: Any) -> int:
    return _denoise(_reopened(opening, version), *job)


def _workers(slices: int) -> int:
    """One a core, as far as the memory goes if each needs what this process has needed."""
    import torch

    megabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**20
    return min(torch.get_num_threads(), slices // 4, int(0.6 * megabytes / peak_megabytes()))


def denoise_remaining(
    source: Source, opening: tuple[Any, ...], denoiser: Denoiser, kept: Progress, sinograms: bool
) -> Iterator[int]:
    """Add to `kept` the slices that it lacks, and say how many as they arrive.

    `opening` is what `open_input` was given, with which each worker opens the input for itself.
    """
    pending = [index for index in range(len(source)) if not kept.has(index)]
    if not pending:
        return
    state = None
    if denoiser.method.regime != "slice":
        sample = training_sample(source)
        log.info("fitting %s to %d slices", denoiser.method.name, sum(map(len, sample)))
        state = denoiser.fit_shared(sample, kept.folder / "checkpoint.pt")
    size = denoiser.slices_at_once(source.scan([0]))
    first, *rest = (pending[at : at + size] for at in range(0, len(pending), size))
    job = denoiser, state, kept, sinograms
    yield _denoise(source, first, *job)
    # One small network keeps few threads busy, so on the CPU each core takes its own slices.
    slow = denoiser.device == "cpu" and denoiser.method.role != "control"
    if slow and (workers := _workers(len(pending))) > 1:
        tasks = (delayed(_denoise_in_worker)(opening, kept.folder, part, *job) for part in rest)
        with parallel_config("loky", inner_max_num_threads=1):
            yield from Parallel(workers, return_as="generator_unordered", batch_size=1)(tasks)
    else:
        yield from (_denoise(source, part, *job) for part in rest)
