"""What every workflow script does first: its log, its threads and its GPU."""

import atexit
import fcntl
import gc
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from frequencyct.pipeline.devices import choose_device, visible_gpus


def start_job(snakemake: Any) -> None:
    """Send all output to the rule's log, and keep Numba to the job's threads."""
    with Path(snakemake.log[0]).open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
    # Collecting garbage while torch is imported, and again at exit, costs a second a job.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.path.append(str(Path.cwd()))  # For methods named as module:Class.


@contextmanager
def job_device(snakemake: Any) -> Iterator[str]:
    """On a workstation, waits for a GPU that no other job holds. SLURM has chosen already."""
    wanted = snakemake.config.get("resources", {})
    if not snakemake.resources.get("gpu") or wanted.get("device") == "cpu":
        yield "cpu"
    elif "SLURM_JOB_ID" in os.environ or not (visible := visible_gpus()):
        yield choose_device("cuda")
    else:
        slots = int(wanted.get("jobs_per_gpu", 1))
        with free_gpu(visible, slots, Path(tempfile.gettempdir())) as name:
            os.environ["CUDA_VISIBLE_DEVICES"] = name
            yield "cuda"


@contextmanager
def free_gpu(visible: list[str], jobs_per_gpu: int, folder: Path) -> Iterator[str]:
    """Hold one of the GPUs' slots. The system releases it however the process ends."""
    while True:
        for slot in range(jobs_per_gpu):
            for name in visible:
                path = folder / f"frequencyct-{os.getuid()}-gpu-{name.replace('/', '-')}-{slot}"
                with path.open("a") as lock:
                    try:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        continue
                    yield name
                    return
        time.sleep(0.2)
