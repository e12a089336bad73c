import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[3]


class Project:
    """A copy of the checkout, free to edit, whose `./run` uses the environment of these tests."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results/tiny"
        for name in "src", "workflow", "notebooks", "paper", "config", "envs", "results/reference":
            shutil.copytree(ROOT / name, folder / name)
        for name in "Snakefile", "tests/study/workflow/tiny.yaml":
            shutil.copy(ROOT / name, folder)
        launcher = (ROOT / "run").read_text().replace("    install()\n", "")
        (folder / "run").write_text(launcher.replace('ROOT / ".venv"', f"Path({sys.prefix!r})"))

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, self.folder / "run", "--configfile", "tiny.yaml", *arguments],
            env=os.environ | {"PYTHONPATH": str(self.folder / "src")},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options},
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def would_make(self, *arguments):
        """The files that a run would write, under the study's folder."""
        lines = re.findall(r"^    output: (.*)", self.run("--dry-run", *arguments), re.MULTILINE)
        return {name.removeprefix("results/tiny/") for line in lines for name in line.split(", ")}

    def metrics(self):
        return pd.read_csv(self.results / "metrics.csv")

    def configure(self, **changes):
        path = self.folder / "tiny.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes, sort_keys=False))

    @contextmanager
    def restoring(self, name):
        path = self.folder / name
        before, times = path.read_bytes(), path.stat()
        try:
            yield path
        finally:
            path.write_bytes(before)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a whole study is a slow one."""
    for item in items:
        if "finished" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run to its paper. A test that changes it must change it back."""
    project = Project(tmp_path_factory.mktemp("workflow") / "project")
    project.output = project.run()
    return project


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The tiny study's metrics, from a plain local run."""
    project = Project(tmp_path_factory.mktemp("undisturbed") / "project")
    project.run("results/tiny/metrics.csv")
    return project.metrics()
