"""Whether a run keeps to OMP_NUM_THREADS, and whether two runs slow each other unduly.

usage: python benchmarks/threads.py [INPUT]

Run it on an idle machine. It uses two cores, and by default the demo slice.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from frequencyct.study.datasets.demo import demo_file

source = sys.argv[1] if sys.argv[1:] else demo_file()
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def timed(runs: int, **variables: str) -> tuple[float, float]:
    """Return the seconds until the last of some runs ends, and the CPU seconds of them all."""
    environment = {k: v for k, v in os.environ.items() if "NUM_THREADS" not in k} | variables
    with tempfile.TemporaryDirectory() as folder:
        command, before = [sys.executable, "-m", "frequencyct", "denoise", "-q", source], os.times()
        start = time.perf_counter()
        processes = [
            subprocess.Popen([*command, Path(folder, f"{run}.h5")], env=environment)
            for run in range(runs)
        ]
        if any([process.wait() for process in processes]):  # noqa: C419
            sys.exit("a run failed")
        seconds, after = time.perf_counter() - start, os.times()
    used = after.children_user + after.children_system
    return seconds, used - before.children_user - before.children_system


timed(1)  # This fills Numba's cache.
seconds, cpu = timed(1, OMP_NUM_THREADS="1")
print(f"With OMP_NUM_THREADS=1: {seconds:.1f} s, using {cpu / seconds:.2f} cores")
(alone, cpu), (together, _) = timed(1), timed(2)
print(f"One default run: {alone:.1f} s, using {cpu / alone:.2f} cores")
print(f"Two side by side: {together:.1f} s, or {together / alone:.2f} times as long")
