import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import h5py
import numpy as np
import pandas as pd
import pytest

from frequencyct.io.scanfile import write_scan
from frequencyct.methods.frequencyct import FrequencyCt
from frequencyct.study.stages.fitting import denoise_case

METRICS = "results/tiny/metrics.csv"


@pytest.mark.parametrize("same_settings", [True, False])
def test_a_job_keeps_its_finished_slices_unless_its_settings_changed(
    same_settings, torso, tmp_path, monkeypatch
):
    write_scan(tmp_path / "scan.h5", [torso[1]], {})
    (tmp_path / "scored.json").write_text(json.dumps([0, 1, 2]))

    def job(name, steps):
        recipe = {"method": "frequencyct", "settings": {"steps": steps}, "seed": 0, "slices": None}
        denoise_case(
            scan=tmp_path / "scan.h5",
            scored=tmp_path / "scored.json",
            model=None,
            image=tmp_path / name,
            recipe=recipe,
            device="cpu",
        )
        with h5py.File(tmp_path / name) as file:
            return file["image"][:]

    whole, fit, fitted = job("whole.h5", 5), FrequencyCt.fit_each, []

    def dying(self, slices):
        fitted.extend(slices[0].numbers)
        if len(fitted) == 3:
            raise KeyboardInterrupt
        return fit(self, slices)

    monkeypatch.setattr(FrequencyCt, "fit_each", dying)
    with pytest.raises(KeyboardInterrupt):
        job("resumed.h5", 5 if same_settings else 6)
    assert not (tmp_path / "resumed.h5").exists()
    np.testing.assert_array_equal(job("resumed.h5", 5), whole)
    assert fitted[3:] == ([2] if same_settings else [0, 1, 2])
    assert not list(tmp_path.glob(".*"))


def last_logged(project):
    latest = 0
    for log in (project.results / "logs").rglob("*.log"):
        with suppress(FileNotFoundError):  # Snakemake removes a job's log before it reruns it.
            latest = max(latest, log.stat().st_mtime)
    return latest


@pytest.mark.slow
def test_a_study_killed_twenty_times_ends_with_the_same_metrics(project, undisturbed):
    rng, kills = random.Random(0), 0
    while kills < 20:
        process = project.start(METRICS, start_new_session=True, stdout=subprocess.DEVNULL)
        # Count from the first job, so that most kills land in work and not in start-up.
        started = time.time()
        while process.poll() is None and last_logged(project) < started:
            time.sleep(0.05)
        try:
            assert process.wait(rng.uniform(0, 4)) == 0
            (project.folder / METRICS).unlink()  # It finished, so give it work again.
            for name in "images", "models", "scores":
                shutil.rmtree(project.results / name)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            kills += 1
    project.run(METRICS)
    pd.testing.assert_frame_equal(project.metrics(), undisturbed)
    assert not list(project.results.rglob(".partial-*"))


@pytest.mark.slow
def test_writes_that_fail_leave_nothing_that_passes_for_whole(project, undisturbed):
    def files_stop_at_50_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    project.run("results/tiny/cases/phantom/torso0/prepared.h5")
    project.run(METRICS, "--keep-going", status=1, preexec_fn=files_stop_at_50_kb)
    assert not list(project.results.glob("scans/**/*.h5"))
    project.run(METRICS)
    pd.testing.assert_frame_equal(project.metrics(), undisturbed)
