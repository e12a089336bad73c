"""Run a study from nothing, and say where the cores' time went.

usage: python benchmarks/overhead.py results/sample --configfile config/sample.yaml [...]

Run it on an idle machine, with the environment active. The results folder must not exist yet.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil


def main(folder: Path, arguments: list[str]) -> None:
    if folder.exists():
        sys.exit(f"{folder} exists already, so this would not time the whole study")
    cores = os.cpu_count() or 1
    command = [sys.executable, "-m", "snakemake", "--cores", str(cores), "--scheduler", "greedy"]
    start, own = time.perf_counter(), 0.0
    psutil.cpu_percent()
    process = subprocess.Popen([*command, *arguments])
    while process.poll() is None:
        with suppress(psutil.Error):
            own = sum(psutil.Process(process.pid).cpu_times()[:2])
        time.sleep(1)
    wall, idle = time.perf_counter() - start, 1 - psutil.cpu_percent() / 100
    if process.returncode:
        sys.exit(process.returncode)

    def job_seconds(rule: str) -> list[float]:
        return [
            pd.read_csv(f, sep="\t")["s"][0] for f in folder.glob(f"benchmarks/{rule}/**/*.tsv")
        ]

    costs, jobs = pd.read_csv(folder / "costs.csv"), job_seconds("train") + job_seconds("denoise")
    work = costs["seconds"].sum() + costs["training_s"].drop_duplicates().sum()
    total = cores * wall
    print(f"The study took {wall / 60:.1f} minutes on {cores} cores. Of their time:")
    print(f"  {own / total:.1%} went to Snakemake's own process, and {idle:.1%} was idle;")
    print(f"  {work / total:.1%} went to fitting, inference and FBP;")
    print(
        f"  {(sum(jobs) - work) / total:.1%} went to start-up and files in those {len(jobs)} jobs."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
