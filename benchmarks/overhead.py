"""Run a study, or what is left of it, and say where the cores' time went.

usage: python benchmarks/overhead.py results/sample --configfile config/sample.yaml [...]

Run it on an idle machine, with the environment active.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import h5py
import pandas as pd
import psutil
import torch


def main(folder: Path, arguments: list[str]) -> None:
    cores = os.cpu_count() or 1
    command = [sys.executable, "-m", "snakemake", "--cores", str(cores), "--scheduler", "greedy"]
    start, own = time.time(), 0.0
    psutil.cpu_percent()
    process = subprocess.Popen([*command, *arguments])
    while process.poll() is None:
        with suppress(psutil.Error):
            own = sum(psutil.Process(process.pid).cpu_times()[:2])
        time.sleep(1)
    wall, idle = time.time() - start, 1 - psutil.cpu_percent() / 100
    if process.returncode:
        sys.exit(process.returncode)

    def made(pattern: str) -> list[Path]:
        return [path for path in folder.glob(pattern) if path.stat().st_mtime > start]

    timings = made("benchmarks/train/**/*.tsv") + made("benchmarks/denoise/**/*.tsv")
    jobs = [pd.read_csv(path, sep="\t")["s"][0] for path in timings]
    work = sum(torch.load(path, "cpu")["training_s"] for path in made("models/**/*.pt"))
    for path in made("images/**/*.h5"):
        with h5py.File(path) as file:
            work += file["seconds"][:].sum()
    total = cores * wall
    print(f"The study took {wall / 60:.1f} minutes on {cores} cores. Of their time:")
    print(f"  {own / total:.1%} went to Snakemake's own process, and {idle:.1%} was idle;")
    print(f"  {work / total:.1%} went to fitting, inference and FBP;")
    print(
        f"  {(sum(jobs) - work) / total:.1%} went to start-up and files in those {len(jobs)} jobs."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
