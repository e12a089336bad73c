"""A batch that version 0.2.0 finished keeps its results and their names. That version is run."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from batches import Finished, run_batch, write_patient
from inputs import noisy_projections, read_output

ROOT = Path(__file__).parents[3]
RELEASE = "83c5e16"
pytestmark = pytest.mark.slow


@pytest.fixture
def released(project):
    """Runs a batch with the release's code."""
    command = ["git", "archive", RELEASE, "src", "workflow"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout lacks its history")
    for name in "src", "workflow":
        shutil.rmtree(project.folder / name)
    subprocess.run(["tar", "-x"], cwd=project.folder, input=archive.stdout, check=True)

    def run(inputs, **keys):
        keys |= {"inputs": str(inputs), "results": "results/tiny", "method": "fbp"}
        (project.folder / "tiny.yaml").write_text(yaml.safe_dump(keys))
        return Finished(project.results, project.run("batch"), 0, [])

    return run


def images_of(done):
    named = done.table[done.table["output"] != ""].index
    return {name: read_output(done.output(name)) for name in named}


def test_names_stay_with_their_patients_though_the_folder_has_changed(released, tmp_path):
    folder = tmp_path / "in"
    for patient in "BBB", "CCC":
        write_patient(folder, patient)
    write_patient(folder / "inner", "DDD")
    noisy_projections(folder / "a.h5", 1)
    noisy_projections(folder / "archived.h5", 1, seed=1)
    before = released(folder)
    patients, images = before.patients(), images_of(before)
    write_patient(folder, "AAA")
    (folder / "archived.h5").unlink()
    for _ in range(2):
        after = run_batch(folder, before.results)
        assert sorted(after.outcomes) == ["denoised"] * 5 + ["kept"]
        assert patients.items() < after.patients().items()
        np.testing.assert_equal({name: images_of(after)[name] for name in images}, images)
    assert not after.redone


def test_results_in_another_format_and_of_a_table_keep_their_names(released, tmp_path):
    folder = tmp_path / "in"
    for patient in "BBB", "CCC":
        write_patient(folder, patient)
    before = released(folder, format="nii")
    images = images_of(before)
    np.testing.assert_equal(images_of(run_batch(folder, before.results, format="nii")), images)

    shutil.rmtree(before.results)
    write_patient(tmp_path / "DOE", "DOE")
    write_patient(tmp_path / "ROE", "ROE")
    (table := tmp_path / "t.csv").write_text("path,name,series\nDOE,,\nROE,r,\nin,,2-2\nlost.h5,,")
    before = released(table)
    shutil.rmtree(tmp_path / "DOE")
    after = run_batch(table, before.results)
    assert after.outcomes == ["kept", "denoised", "denoised", "refused"]
    pd.testing.assert_series_equal(after.table["output"], before.table["output"])
