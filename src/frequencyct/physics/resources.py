"""How many cores and how much memory this process may use, and how kernels share those cores."""

import atexit
import gc
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_THREAD = threading.local()


def _cgroup_values(controller: str, *names: str) -> Iterator[list[int]]:
    """Yield the numbers in these files, for this process's cgroup and each one above it.

    The controller is empty for version 2 of cgroups. A group that sets no limit is passed over.
    """
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            for folder in own, *own.parents:
                with suppress(OSError, ValueError):
                    texts = [(_CGROUPS / controller / folder / name).read_text() for name in names]
                    if min(values := [int(word) for word in " ".join(texts).split()]) > 0:
                        yield values


@cache
def _cgroup_cores() -> list[int]:
    quotas = [
        *_cgroup_values("", "cpu.max"),
        *_cgroup_values("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return [math.ceil(quota / period) for quota, period in quotas]


def cores() -> int:
    """Return the least that the CPU affinity, a cgroup and the thread variables allow."""
    if getattr(_THREAD, "has_one_core", False):
        return 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [allowed or 1, *_cgroup_cores()]
    for variable in "OMP_NUM_THREADS", "NUMBA_NUM_THREADS":
        with suppress(ValueError):
            limits.append(int(os.environ.get(variable, "").partition(",")[0]))
    return min(limit for limit in limits if limit > 0)


def memory_bytes() -> int:
    """Return the size of the machine's memory, or a cgroup's limit if that is lower."""
    limits = [*_cgroup_values("", "memory.max"), *_cgroup_values("memory", "memory.limit_in_bytes")]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(limit for (limit,) in limits)])


def collect_rarely() -> None:
    """Spare a program the second of garbage collection during its imports, and again at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def thread_pool(threads: int) -> ThreadPoolExecutor:
    """Return a pool in which each thread keeps its work to one core."""
    return ThreadPoolExecutor(
        threads, initializer=setattr, initargs=(_THREAD, "has_one_core", True)
    )


def in_threads[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Do the work on each item, with one core for each. The work must release the GIL."""
    if (threads := min(cores(), len(items))) <= 1:
        return list(map(work, items))
    with thread_pool(threads) as pool:
        return list(pool.map(work, items))


def in_parallel(kernel: Callable[[int, int], None], count: int) -> None:
    """Call `kernel(first, stop)` on an equal share of `range(count)` for each core.

    The kernel must release the GIL. These are plain threads: Numba's own would override the
    limit of any other library that uses OpenMP, and would spin while they wait.
    """
    threads = min(cores(), count)
    ends = [count * share // threads for share in range(threads + 1)]
    in_threads(lambda share: kernel(*share), list(pairwise(ends)))
