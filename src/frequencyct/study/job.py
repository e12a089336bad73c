"""What every workflow script sets up first: its log, its threads and its GPU."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from frequencyct.physics.resources import collect_rarely
from frequencyct.pipeline.devices import choose_device, visible_gpus


def start_job(snakemake: Any) -> None:
    """Send all output to the rule's log, and keep the job to the threads that it was given."""
    with Path(snakemake.log[0]).open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    logging.getLogger("frequencyct").setLevel(logging.INFO)
    logging.getLogger("frequencyct").addHandler(logging.StreamHandler())
    os.environ["OMP_NUM_THREADS"] = str(snakemake.threads)
    collect_rarely()
    sys.path.append(str(Path.cwd()))  # For methods named as module:Class.


@contextmanager
def job_device(snakemake: Any) -> Iterator[str]:
    """Yield the job's device. A job that wants a GPU waits for one that no other job holds."""
    resources = snakemake.config.get("resources", {})
    wanted = resources.get("device", "auto") if snakemake.resources.get("gpu") else "cpu"
    if wanted == "cpu" or not (visible := visible_gpus()):
        yield choose_device(wanted)
        return
    slots = int(resources.get("jobs_per_gpu", 1))
    with free_gpu(visible, slots, Path(tempfile.gettempdir())) as name:
        os.environ["CUDA_VISIBLE_DEVICES"] = name
        yield choose_device(wanted)


@contextmanager
def free_gpu(visible: list[str], jobs_per_gpu: int, folder: Path) -> Iterator[str]:
    """Hold one of the GPUs' slots. The system releases it however the process ends.

    Each SLURM allocation has its own slots, because each may number its GPUs from zero.
    """
    owner = f"frequencyct-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    while True:
        for slot in range(jobs_per_gpu):
            for name in visible:
                lock = FileLock(folder / f"{owner}-gpu-{name.replace('/', '-')}-{slot}", timeout=0)
                try:
                    held = lock.acquire()
                except Timeout:
                    continue
                with held:
                    yield name
                return
        time.sleep(0.2)
