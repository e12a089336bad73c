import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import algotom
import h5py
import pytest
import yaml
from inputs import noisy_projections

import frequencyct
from frequencyct.study.datasets.demo import demo_file

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_package_installs_and_runs_outside_the_checkout(route, tmp_path):
    def run(*command, **options):
        return subprocess.run(
            command, cwd=tmp_path, check=True, capture_output=True, text=True, **options
        ).stdout

    pip = sys.executable, "-m", "pip"
    source = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        run(*pip, "wheel", "--no-deps", ROOT)
        source = next(tmp_path.glob("frequencyct-*.whl"))
    run(*pip, "install", "--no-deps", "--target", "site", source)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = run(
        sys.executable, "-c", "import frequencyct; print(frequencyct.__file__)", env=environment
    )
    assert where.startswith(str(tmp_path))
    shutil.copy(demo_file(), tmp_path / "slice.dcm")
    run("site/bin/frequencyct", "simulate", "slice.dcm", "scan.h5", env=environment)
    run(
        "site/bin/frequencyct", "denoise", "scan.h5", "image.h5", "--report=a.html", env=environment
    )
    assert "Held-out views" in (tmp_path / "a.html").read_text("utf-8")
    with h5py.File(tmp_path / "image.h5") as file:
        assert file["image"].shape == (1, 512, 512)
        assert file["image"][0, :30, 200:300].mean() == pytest.approx(-1000, abs=30)


def test_every_file_names_the_same_python_and_the_same_release():
    python = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"].startswith(f">={python},<")
    assert f"python={python}" in (ROOT / "envs/environment.yaml").read_text()
    assert python == f"{sys.version_info.major}.{sys.version_info.minor}"
    releases = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"]
    assert releases[0] == cited == frequencyct.__version__ and len(set(releases)) == len(releases)


@pytest.mark.slow
def test_installing_on_another_python_stops_at_once_with_the_reason(tmp_path):
    if not (python := shutil.which("python3.15")):
        pytest.skip("needs Python 3.15")
    subprocess.run([python, "-m", "venv", "other"], cwd=tmp_path, check=True)
    command = [tmp_path / "other/bin/pip", "install", ROOT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode and "needs Python 3.14, and this is 3.15" in done.stderr


@pytest.mark.slow
def test_it_runs_where_numba_can_write_no_cache(tmp_path):
    """Permissions do not stop root, so a file takes the name of every folder for a cache."""
    site = tmp_path / "site"
    for package in frequencyct, algotom:
        home = Path(package.__file__).parent
        shutil.copytree(home, site / home.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in site.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (scratch := tmp_path / "scratch").mkdir()
    places = dict(PYTHONPATH=site, TMPDIR=scratch, HOME=os.devnull, XDG_CACHE_HOME=os.devnull)
    environment = os.environ | {key: str(path) for key, path in places.items()}
    environment.pop("NUMBA_CACHE_DIR", None)
    noisy_projections(tmp_path / "in.h5", 1)
    arguments = [
        "denoise",
        "in.h5",
        "out.h5",
        "--method",
        "pixel2pixel",
        "--set",
        "steps=2",
        "--remove-stripes",
    ]
    command = [sys.executable, "-m", "frequencyct", *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "set NUMBA_CACHE_DIR" in done.stderr, done.stderr
    assert not list(scratch.glob("frequencyct-*"))
