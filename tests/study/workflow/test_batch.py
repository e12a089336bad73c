"""Three inputs, of which one is damaged and one is split into ranges."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from inputs import IDENTIFIER, NAME, noisy_projections, noisy_series, read_output

from frequencyct import denoise_file

CLUSTER = os.environ.get("FREQUENCYCT_TOY_SLURM")
SETTINGS = {"steps": 10}
CRASHING = """
import os
from frequencyct.methods.fbp import Fbp

class Crashing(Fbp):
    def apply(self, state, scan):
        return os._exit(9) if scan.numbers == (4,) else super().apply(state, scan)
"""
pytestmark = pytest.mark.slow


@pytest.fixture
def inputs(project, tmp_path):
    (folder := tmp_path / "my {scans}").mkdir()
    good = noisy_series(folder / "Doe, Jane", 2), noisy_projections(folder / "Roe.h5", 5)
    (folder / "Poe.h5").write_bytes(good[1].read_bytes()[:5000])
    keys = {"inputs": str(folder), "results": "results/tiny", "settings": SETTINGS, "seed": 2}
    keys |= {"slices_per_job": 3, "resources": {"device": "cpu"}}
    (project.folder / "tiny.yaml").write_text(yaml.safe_dump(keys))
    return good


def summary(project):
    return pd.read_csv(project.results / "summary.csv")


def check_results(project, inputs, said, tmp_path):
    table = summary(project)
    assert list(table["outcome"]) == ["denoised", "refused", "denoised"]
    assert list(table["parts"]) == [1, 0, 2] and "damaged" in table["reason"][1]
    for source, (_, row), name in zip(
        inputs, table.iloc[::2].iterrows(), ("dicom", "o.h5"), strict=True
    ):
        denoise_file(source, tmp_path / name, settings=SETTINGS, seed=2, device="cpu")
        np.testing.assert_array_equal(
            read_output(project.results / row["output"]), read_output(tmp_path / name)
        )
        assert (project.results / "inputs" / row["name"]).resolve() == source
    texts = [
        path.read_text()
        for kind in ("log", "json", "csv")
        for path in project.results.rglob(f"*.{kind}")
    ]
    texts += [path.read_text() for path in project.folder.glob(".snakemake/**/*.log")]
    for secret in NAME, IDENTIFIER, "Doe", "Poe", "Roe", "my {scans}":
        assert secret not in " ".join([said, *texts])


def test_a_batch_gives_the_commands_results_and_redoes_only_what_changed(project, inputs, tmp_path):
    said = project.run("batch", "--config", f"inputs={inputs[0].parent}", status=2)
    assert "2 of 3 inputs are denoised" in said
    check_results(project, inputs, said, tmp_path)
    assert "Nothing to be done" in project.run("batch", "--dry-run")
    before = summary(project)
    (project.results / "summary.csv").unlink()
    assert "Nothing to be done" in project.run("batch", status=2)
    pd.testing.assert_frame_equal(summary(project), before)
    noisy_projections(inputs[1].with_name("Poe.h5"), 1)
    said = project.run("batch", "--verbose")
    assert set(re.findall(r"wildcards: name=([\w-]+)", said)) == {summary(project)["name"][1]}
    assert set(summary(project)["outcome"]) == {"denoised"}


def test_a_job_that_crashes_stops_no_other_input(project, inputs):
    (project.folder / "crashing.py").write_text(CRASHING)
    project.configure(method="crashing:Crashing", settings={})
    project.run("batch", status=1)
    assert list(summary(project)["outcome"]) == ["denoised", "refused", "unfinished"]


def test_a_job_that_crashes_leaves_the_earlier_result(project, inputs):
    (project.folder / "crashing.py").write_text(CRASHING)
    project.configure(inputs=str(inputs[1]), method="fbp", settings={})
    project.run("batch")
    output = project.results / summary(project)["output"][0]
    before = output.read_bytes()
    project.configure(method="crashing:Crashing")
    project.run("batch", "--forceall", status=1)
    assert list(summary(project)["outcome"]) == ["unfinished"] and output.read_bytes() == before


@pytest.mark.skipif(not CLUSTER, reason="needs scripts/toy-slurm")
def test_a_batch_on_slurm_gives_the_commands_results(project, inputs, tmp_path):
    (submitted := Path(CLUSTER, "sbatch.log")).write_text("")
    options = "--slurm-status-command squeue --slurm-init-seconds-before-status-checks 2"
    said = project.run("batch", "--profile", "workflow/profiles/slurm", *options.split(), status=2)
    check_results(project, inputs, said, tmp_path)
    jobs = [
        re.search(r"rule_batch_([a-z]+)", line)[1] for line in submitted.read_text().splitlines()
    ]
    assert sorted(jobs) == ["apply"] * 3 + ["fit"] * 3 + ["join"] * 3
