import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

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
