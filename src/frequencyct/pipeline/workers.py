"""Sharing slices among workers, one for each core."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, as_completed, wait
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from frequencyct.physics.resources import cores, memory_bytes, thread_pool
from frequencyct.pipeline.devices import peak_megabytes

_LEAST_SLICES = 4  # A worker takes seconds to start, so it should get at least this many.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def worker_count(slices: int) -> int:
    """Return one for each core, or as many as fit in memory if each needs what this one has."""
    if multiprocessing.current_process().daemon:  # Such a process may not have children.
        return 1
    fitting = int(0.6 * memory_bytes() / 2**20 / peak_megabytes())
    return max(min(cores(), slices // _LEAST_SLICES, fitting), 1)


def _start_worker(parent: int) -> None:
    """Make a worker end when its parent does, even if that is killed without warning."""
    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a killed worker leaks.

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def in_workers[Task, Outcome](
    work: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int, threads: bool = False
) -> Generator[Outcome, None, None]:
    """Yield `work(task)` for every task, in the order in which they finish.

    Only one task is taken ahead of need. A single worker is this process itself. Workers are
    processes, unless `threads` says that the work is safe in threads and releases the GIL.
    """
    if workers == 1:
        yield from map(work, tasks)
        return
    pool: Any = (
        thread_pool(workers)
        if threads
        else ProcessPoolExecutor(
            workers, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
        )
    )
    running: set[Future[Outcome]] = set()
    try:
        for task in tasks:
            running.add(pool.submit(work, task))
            if len(running) > workers:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))
    except BrokenExecutor:
        raise ChildProcessError(
            "a worker process died, perhaps for lack of memory; set OMP_NUM_THREADS to use fewer"
        ) from None
    finally:
        unfinished = not all(future.done() for future in running)
        pool.shutdown(**{"cancel_futures" if threads else "kill_workers": unfinished})
