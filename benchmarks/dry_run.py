"""The time to plan the `paper` study, and one with ten noise draws in place of one.

usage: python benchmarks/dry_run.py
"""

import re
import subprocess
import sys
import time
from pathlib import Path

for draws in 1, 10:
    arguments = f"--dry-run --quiet rules --configfile config/paper.yaml --config draws={draws}"
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-m", "snakemake", *arguments.split()],
        cwd=Path(__file__).parents[1],
        stderr=subprocess.STDOUT,
        text=True,
    )
    jobs = re.findall(r"^total +(\d+)", output, re.MULTILINE)[0]
    print(f"{draws} draws: {jobs} jobs in {time.perf_counter() - start:.1f} s")
