"""On the cluster of scripts/toy-slurm, whose GPUs are stand-ins: jobs get one, and use the CPU."""

import os
import re
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

CLUSTER = os.environ.get("FREQUENCYCT_TOY_SLURM")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CLUSTER, reason="needs scripts/toy-slurm")]


def running(rule):
    jobs = subprocess.check_output(["squeue", "-h", "-t", "R", "-o", "%i %k"], text=True)
    return [line.split()[0] for line in jobs.splitlines() if f"rule_{rule}" in line]


def test_the_profile_runs_a_study_and_retries_a_cancelled_job(project, undisturbed, tmp_path):
    submitted = Path(CLUSTER, "sbatch.log")
    submitted.write_text("")
    project.configure(resources={"device": "cpu"})
    options = (
        "--slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 --latency-wait 5"
    )
    with (tmp_path / "output").open("w") as output:
        process = project.start(
            "results/tiny/metrics.csv",
            "preflight",
            "--profile",
            "workflow/profiles/slurm",
            *options.split(),
            stdout=output,
        )
        cancelled, deadline = [], time.monotonic() + 900
        while process.poll() is None and time.monotonic() < deadline:
            if not cancelled and list(project.results.glob("logs/train/**/*.log")):
                cancelled = running("train")
                subprocess.run(["scancel", *cancelled], check=False)
            time.sleep(0.1)
        process.kill()
    assert process.wait() == 0, (tmp_path / "output").read_text()
    pd.testing.assert_frame_equal(project.metrics(), undisturbed)
    assert '"gain_db"' in (project.results / "logs/preflight.log").read_text()

    requests = {}
    for line in submitted.read_text().splitlines():
        name = re.search(r"--comment (?:rule|group)_([a-z]+)", line)[1]
        wanted = (re.search(rf" {flag}[ =](\w+)", line) for flag in ("-p", "--gpus", "--mem", "-t"))
        requests.setdefault(name, []).append(tuple(match and match[1] for match in wanted))
    assert set(requests) == {"prepare", "noise", "filter", "train", "fit", "score", "preflight"}
    for name, asked in requests.items():
        expected = ("gpu", "1") if name in ("train", "fit", "preflight") else ("cpu", None)
        assert {request[:2] for request in asked} == {expected}
    assert len(cancelled) == 1
    assert [request[2:] for request in requests["train"]] == [("1500", "10"), ("3000", "20")]
    assert len(requests["fit"]) < 6  # Three variants on two cases.
