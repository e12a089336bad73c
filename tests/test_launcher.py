"""How `./run` installs, with a stand-in for uv that notes what it is asked."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = f"""#!/bin/sh
echo "$@" >> asked
[ "$1" = venv ] && mkdir -p .venv/bin && ln -s '{sys.executable}' .venv/bin/python
exit 0
"""
# NFS turns flock into a lock on a range of bytes, which needs a file that is open for writing.
AS_ON_NFS = """
import fcntl, runpy
fcntl.flock = fcntl.lockf
launcher = runpy.run_path("run")
launcher["install"]()
launcher["clear_stale_locks"](launcher["ROOT"])
"""


@pytest.fixture
def install(tmp_path):
    for name in "run", "pyproject.toml", ".python-version":
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    (tmp_path / "uv").write_text(UV)
    (tmp_path / "uv").chmod(0o755)

    def run(*arguments):
        (tmp_path / "asked").write_text("")
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        command = [sys.executable, *(arguments or ["run", "install"])]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
        return (tmp_path / "asked").read_text().splitlines()

    return run


def test_it_makes_a_python_3_14_and_installs_wheels_once(install):
    venv, pip = install()
    assert "--python 3.14" in venv
    assert "--only-binary :all:" in pip and "--constraint envs/constraints.txt" in pip
    assert install() == []


def test_an_environment_of_another_python_is_replaced_and_one_of_ours_is_kept(install, tmp_path):
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\necho 3.11")
    python.chmod(0o755)
    assert [line.split()[0] for line in install()] == ["venv", "pip"]
    (tmp_path / "envs/constraints.txt").write_text("numpy==1")
    assert [line.split()[0] for line in install()] == ["pip"]


def test_its_locks_work_on_nfs(install):
    assert len(install("-c", AS_ON_NFS)) == 2


def test_an_old_python_can_read_it():
    tree = ast.parse((ROOT / "run").read_text(), feature_version=(3, 6))
    assert "__future__" not in ast.dump(tree)
