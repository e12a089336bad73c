"""Which device a job runs on, and the threads and memory that it takes there."""

import logging
import os
import re
import resource
import runpy
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from threadpoolctl import ThreadpoolController

from frequencyct.physics.resources import cores
from frequencyct.scan import InputError

log = logging.getLogger(__name__)

_OUT_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED|can't allocate memory")


def cuda_devices() -> int:
    """Count the GPUs that the driver lists for this process. Torch may not be able to use them."""
    if "torch" not in sys.modules and (spec := find_spec("torch")) and spec.origin:
        # Importing torch takes seconds, and FBP has no other use for a build without GPUs.
        build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
        if not (build["cuda"] or build["hip"]):
            return 0
    import torch

    return torch.cuda.device_count()


def _why_unusable(device: str) -> str | None:
    """Run one kernel on a GPU. An old driver, or a card that torch was not built for, fails."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(1, device=device) + 1).item()
    except Exception as error:  # Torch raises several unrelated types here.
        return str(error).strip().partition("\n")[0]
    return None


def choose_device(request: str) -> str:
    """Resolve `auto` to a GPU that works, or else the CPU. A named GPU that fails is an error."""
    if request == "cpu" or (request == "auto" and not cuda_devices()):
        return "cpu"
    if request == "auto":
        if reason := _why_unusable("cuda"):
            log.warning("using the CPU, because torch cannot use the GPU: %s", reason)
        return "cpu" if reason else "cuda"
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", request)):
        raise InputError(f"unknown device {request!r}: choose auto, cpu, cuda or cuda:N")
    if int(match[1] or 0) >= (count := cuda_devices()):
        raise InputError(f"the device {request} was asked for, but torch sees {count} CUDA devices")
    if reason := _why_unusable(request):
        raise InputError(f"the device {request} was asked for, but torch cannot use it: {reason}")
    return request


def visible_gpus() -> list[str]:
    """List this process's GPUs, by the names that CUDA_VISIBLE_DEVICES would give them."""
    count, listed = cuda_devices(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]


@contextmanager
def threads(many: bool) -> Iterator[None]:
    """Keep torch and BLAS to the cores that this process may use, or else to one thread."""
    count = cores() if many else 1
    with ExitStack() as stack:
        blas = ThreadpoolController().select(user_api="blas")
        already = [library["num_threads"] for library in blas.info()]
        stack.enter_context(blas.limit(limits=min([count, *already])))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, before := torch.get_num_threads())
            torch.set_num_threads(min(count, before))
        yield


@contextmanager
def explaining_memory(device: str) -> Iterator[None]:
    """Turn the errors with which torch runs out of memory into one that says what to do."""
    try:
        yield
    except RuntimeError as error:
        if not _OUT_OF_MEMORY.search(str(error)):
            raise
        advice = "" if device == "cpu" else "free the GPU, use --device cpu, or "
        raise MemoryError(
            f"the device {device} ran out of memory: {advice}lower the method's batch or patch"
        ) from None


def stopwatch(device: str) -> Callable[[], float]:
    """Return a function that gives the seconds since now.

    On a CPU, it leaves out the time in which other programs kept this one from running.
    """
    clocks = [time.perf_counter, *[time.process_time] * (device == "cpu")]
    starts = [clock() for clock in clocks]
    return lambda: min(clock() - start for clock, start in zip(clocks, starts, strict=True))


def peak_megabytes() -> float:
    """Return the most memory that this process has used on the host."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
