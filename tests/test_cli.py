import json
import re
import subprocess
import sys

import h5py
import nibabel
import numpy as np
import pytest

import frequencyct
from frequencyct.cli import _setting, main
from frequencyct.methods.registry import all_methods
from frequencyct.methods.sinogram_gaussian import SinogramGaussian
from frequencyct.pipeline.simulate import Protocol

SMALL = Protocol(views=96, channels=48)


def command(*arguments):
    return main(list(map(str, arguments)))


def stored(path, name):
    with h5py.File(path) as file:
        return file[name][:], json.loads(file.attrs["provenance"])


def disc(folder, slices):
    row, column = np.indices((32, 32)) - 15.5
    hu = np.where(np.hypot(row, column) < 12, 0, -1000).astype(np.int16)
    image = nibabel.Nifti1Image(np.stack([hu] * slices, -1), np.diag([10, 10, 1, 1]))
    nibabel.save(image, folder / "disc.nii")
    return folder / "disc.nii"


@pytest.fixture
def scan(tmp_path):
    frequencyct.simulate_file(disc(tmp_path, 2), tmp_path / "scan.h5", 0.02, protocol=SMALL)
    return tmp_path / "scan.h5"


def test_methods_are_listed_name_first(capsys):
    assert command("methods") == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == list(all_methods())
    assert all(len(line.split()) > 2 for line in lines)


@pytest.mark.parametrize("name", all_methods())
def test_each_setting_is_shown_with_its_meaning_and_a_default_that_can_be_set(name, capsys):
    assert command("methods", name) == 0
    shown = re.findall(r"^(\w+=\S*).*\n    \S", capsys.readouterr().out, re.MULTILINE)
    method, typed = all_methods()[name], dict(map(_setting, shown))
    assert list(typed) == list(method.settings_class.model_fields)
    assert method.configure("quick", typed) == method.configure("quick", {})


def test_the_module_runs_without_loading_the_library():
    arguments = [sys.executable, "-X", "importtime", "-m", "frequencyct", "--version"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["frequencyct", frequencyct.__version__]
    assert "numpy" not in done.stderr


def test_simulate_records_how_and_repeats(tmp_path):
    source, output = disc(tmp_path, 1), tmp_path / "scan.h5"
    assert command("simulate", source, output, "--noise-free") == 0
    clean, record = stored(output, "sinogram")
    assert clean.shape == (1, 1440, 720) and record["dose"] is None
    assert command("simulate", source, output, "--dose", 0.25, "--seed", 3, "--overwrite") == 0
    noisy, record = stored(output, "sinogram")
    assert (record["dose"], record["seed"], record["protocol"]["views"]) == (0.25, 3, 1440)
    assert (noisy - clean)[clean == 0].std() == pytest.approx(250_000**-0.5, rel=0.02)
    hu = frequencyct.open_images(source).read([0])
    np.testing.assert_array_equal(noisy, frequencyct.simulate(hu, 10, 0.25, 3).sinogram)


def test_the_command_and_python_agree(scan, tmp_path, capsys):
    options = "--seed", 5, "--set", "steps=5", "--set", "patch=16"
    assert command("denoise", scan, tmp_path / "out.h5", *options) == 0
    assert "2/2" in capsys.readouterr().err
    image, record = stored(tmp_path / "out.h5", "image")
    assert (record["settings"]["steps"], record["seed"]) == (5, 5)
    held = frequencyct.denoise(frequencyct.read_scan(scan), settings=record["settings"], seed=5)
    np.testing.assert_allclose(image, held.image, atol=0.01)
    assert abs(image[:, 12:20, 12:20].mean()) < 15


def test_a_shared_fit_sees_a_few_runs_of_adjacent_slices(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(SinogramGaussian, "regime", "scan")
    monkeypatch.setattr(SinogramGaussian, "fit", lambda _, scans: seen.extend(scans) or {})
    frequencyct.simulate_file(disc(tmp_path, 40), tmp_path / "scan.h5", protocol=SMALL)
    frequencyct.denoise_file(tmp_path / "scan.h5", tmp_path / "out.h5", "sinogram-gaussian")
    assert 8 <= sum(map(len, seen)) <= 16
    assert all(len(run) >= 4 and set(np.diff(run.numbers)) == {1} for run in seen)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("denoise scan.h5 out.h5 --method nothing", "unknown method"),
        ("denoise scan.h5 out.h5 --set stpes=3", "stpes"),
        ("denoise scan.h5 out.h5 --device abacus", "abacus"),
        ("denoise scan.h5 out.h5 --centre 3", "does not apply"),
        ("denoise scan.h5 out.h5 --sinogram out.h5", "collides"),
        ("denoise scan.h5 scan.h5", "an input"),
        ("denoise disc.nii scan.h5", "--overwrite"),
        ("simulate disc.nii out.h5 --dose 10", "fraction"),
        ("simulate disc.nii out.nii", "must end in .h5"),
        ("simulate scan.h5 out.h5", "no CT slices"),
    ],
)
def test_mistakes_exit_with_2(scan, tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(arguments.split()) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_damaged_scan_file(scan, tmp_path, capsys):
    with h5py.File(scan, "r+") as file:
        file["sinogram"][1, 3, 3] = np.nan
    assert command("denoise", scan, tmp_path / "out.h5") == 2
    assert f"{scan}: the sinogram holds NaN" in capsys.readouterr().err
    assert not (tmp_path / "out.h5").exists()
