"""Nothing is lost, and nothing is left behind."""

import errno
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import nullcontext

import numpy as np
import psutil
import pytest
from inputs import names_in, noisy_projections, noisy_series, read_output

from frequencyct import InputError, denoise_file, simulate_file
from frequencyct.cli import main
from frequencyct.io.atomic import drafting
from frequencyct.methods.fbp_hann import FbpHann

FORMATS = ["out.h5", "out.nii", "out.nii.gz", "out.tif", "out"]


@pytest.fixture
def series(tmp_path):
    return noisy_series(tmp_path / "in", 9)


@pytest.fixture
def work(monkeypatch):
    """Records the slices that fbp-hann works on, and runs `work.at[number]` before one of them."""

    class Work(list):
        at = {}

    done, apply = Work(), FbpHann.apply

    def watched(self, state, scan):
        done.at.pop(scan.numbers[0], lambda: None)()
        done.extend(scan.numbers)
        return apply(self, state, scan)

    monkeypatch.setattr(FbpHann, "apply", watched)
    monkeypatch.setattr("frequencyct.pipeline.runner.worker_count", lambda _: 1)
    return done


def hann(source, output, **options):
    denoise_file(source, output, "fbp-hann", device="cpu", progress=False, **options)
    return read_output(output)


def interrupt():
    raise KeyboardInterrupt


def command(*arguments, **options):
    arguments = sys.executable, "-m", "frequencyct", *arguments, "--quiet"
    return subprocess.Popen(list(map(str, arguments)), stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("name", [*FORMATS[:4], "out.dcm"])
def test_an_earlier_result_is_replaced_only_when_asked(name, series, tmp_path):
    first = hann(series / "0.dcm", tmp_path / name)
    with pytest.raises(InputError, match="--overwrite"):
        hann(series / "8.dcm", tmp_path / name)
    np.testing.assert_array_equal(read_output(tmp_path / name), first)
    assert not np.array_equal(hann(series / "8.dcm", tmp_path / name, overwrite=True), first)


def test_no_other_output_replaces_a_file_either(series, tmp_path):
    for option, name in ("sinogram", "s.h5"), ("preview", "p.png"):
        (tmp_path / name).touch()
        with pytest.raises(InputError, match="--overwrite"):
            denoise_file(
                series, tmp_path / "o.h5", "sinogram-gaussian", **{option: tmp_path / name}
            )
    with pytest.raises(InputError, match="--overwrite"):
        simulate_file(series, tmp_path / "s.h5")
    assert names_in(tmp_path) == ["in", "p.png", "s.h5"]


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_work(series, tmp_path, work):
    work.at[4] = lambda: (tmp_path / "out.h5").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        hann(series, tmp_path / "out.h5")
    with pytest.raises(InputError, match="--overwrite"):
        hann(series, tmp_path / "out.h5")
    assert (tmp_path / "out.h5").read_text() == "mine"
    hann(series, tmp_path / "out.h5", overwrite=True)
    assert work == list(range(9))


def test_finished_slices_outlive_an_input_that_goes_away(series, tmp_path, work):
    work.at[5] = lambda: series.rename(tmp_path / "away")
    for _ in range(2):
        with pytest.raises(InputError, match=r"[Nn]o such file"):
            hann(series, tmp_path / "new/out.h5")
    shutil.copytree(tmp_path / "away", series, copy_function=shutil.copy)
    resumed = hann(series, tmp_path / "new/out.h5")
    assert work == list(range(9))
    assert names_in(tmp_path / "new") == ["out.h5"]
    np.testing.assert_array_equal(resumed, hann(series, tmp_path / "whole.h5"))


@pytest.mark.parametrize("when", [3, 8])
def test_an_input_that_is_rewritten_is_an_error(when, tmp_path, work):
    path = noisy_projections(tmp_path / "in.h5", 9)
    work.at[when] = lambda: noisy_projections(path, 9, seed=1)
    with pytest.raises(InputError, match=r"in\.h5: it changed"):
        hann(path, tmp_path / "out.h5")
    assert not (tmp_path / "out.h5").exists()
    np.testing.assert_array_equal(hann(path, tmp_path / "out.h5"), hann(path, tmp_path / "new.h5"))


def test_finished_slices_of_other_settings_are_not_used(series, tmp_path, work):
    work.at[5] = interrupt
    with pytest.raises(KeyboardInterrupt):
        hann(series, tmp_path / "out.h5", settings={"cutoff": 0.5})
    hann(series, tmp_path / "out.h5")
    assert work[5:] == list(range(9))


def test_a_second_run_to_one_output_is_refused_and_harms_nothing(series, tmp_path, work):
    def second():
        process = command("denoise", series, tmp_path / "out.h5", "--method", "fbp", "--overwrite")
        assert "another run" in process.communicate()[1] and process.returncode == 2

    work.at[4] = second
    assert len(hann(series, tmp_path / "out.h5")) == 9
    assert names_in(tmp_path) == ["in", "out.h5"]


def test_runs_to_one_name_in_folders_that_are_not_there_yet(series, tmp_path, work):
    work.at[4] = lambda: hann(series / "0.dcm", tmp_path / "res/p2/out.h5")
    assert len(hann(series, tmp_path / "res/p1/out.h5")) == 9
    assert [names_in(tmp_path / "res" / folder) for folder in ("p1", "p2")] == [["out.h5"]] * 2


def test_a_name_may_be_as_long_as_the_file_system_allows(series, tmp_path):
    assert len(hann(series, tmp_path / f"{'n' * 252}.h5")) == 9
    for folder in tmp_path, tmp_path / "new":
        with pytest.raises(InputError, match="too long"):
            hann(series, folder / f"{'n' * 300}.h5")
    with pytest.raises(InputError, match="too long"):
        hann(tmp_path / f"{'n' * 300}.h5", tmp_path / "out.h5")


def test_a_path_that_cannot_be_looked_up_is_not_taken_for_a_free_one(series, tmp_path):
    (loop := tmp_path / "loop.h5").symlink_to(loop)
    for source, output in (series, loop), (loop, tmp_path / "out.h5"):
        with pytest.raises(InputError, match="symbolic links"):
            hann(source, output)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.slow
def test_a_kill_just_before_or_after_the_output_takes_its_name(published, series, tmp_path):
    script = f"""
import os, pathlib, sys, frequencyct
replace = pathlib.Path.replace
def killed(self, target):
    if target.name == "out":
        {"replace(self, target); " if published else ""}os.kill(os.getpid(), 9)
    return replace(self, target)
pathlib.Path.replace = killed
frequencyct.denoise_file(*sys.argv[1:], "fbp-hann", device="cpu")
"""
    process = subprocess.run([sys.executable, "-c", script, series, tmp_path / "out"])
    assert process.returncode == -signal.SIGKILL and list(tmp_path.glob(".*/**/*.npz"))
    with pytest.raises(InputError, match="not empty") if published else nullcontext():
        hann(series, tmp_path / "out")
    assert names_in(tmp_path) == ["in", "out"] and len(read_output(tmp_path / "out")) == 9


@pytest.mark.parametrize("name", ["out.h5", "out.tif", "out.nii", "out.nrrd", "out", "scan.h5"])
@pytest.mark.slow
def test_a_full_disk_is_one_line(name, series, tmp_path):
    limit = 6000 if name == "out" else 60_000

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    job = ("simulate",) if name == "scan.h5" else ("denoise", "--method", "fbp", "--device", "cpu")
    hann(series / "0.dcm", tmp_path / "warm.h5")  # Numba's cache is written without the limit.
    process = command(*job, series, tmp_path / name, preexec_fn=full)
    (line,) = process.communicate()[1].splitlines()
    assert f"{name}: the disk is full" in line and process.returncode == 1
    assert not (tmp_path / name).exists()


def test_the_draft_names_its_output_when_the_disk_is_full(tmp_path):
    with pytest.raises(OSError, match=r"the disk is full.*a\.h5"), drafting(tmp_path / "new/a.h5"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert not names_in(tmp_path)


@pytest.mark.slow
def test_twenty_kills_leave_the_uninterrupted_output_and_nothing_else(tmp_path):
    series, rng = noisy_series(tmp_path / "in", 12), random.Random(0)
    jobs = {name: (series, name, "frequencyct") for name in FORMATS}
    jobs |= {"shared.h5": (series, "shared.h5", "dual-domain")}
    jobs |= {"out.dcm": (series / "0.dcm", "out.dcm", "frequencyct")}

    def arguments(folder, source, name, method):
        options = "--method", method, "--set", "steps=20", "--preview", folder / "p.png"
        return list(map(str, ("denoise", source, folder / name, *options)))

    def start(folder, *job):
        """Returns once the run has begun to work, so that no kill is wasted on start-up."""
        process = command(*arguments(folder, *job))
        while process.poll() is None and not list(folder.glob(".*")):
            time.sleep(0.01)
        return process

    whole, seconds, kills = {}, {}, 0
    for name, job in jobs.items():
        process, began = start(tmp_path / f"whole-{name}", *job), time.monotonic()
        assert process.wait() == 0
        whole[name] = read_output(tmp_path / f"whole-{name}" / name)
        seconds[name] = time.monotonic() - began
    while kills < 20:
        name, folder = list(jobs)[kills % len(jobs)], tmp_path / f"killed-{rng.random()}"
        process = start(folder, *jobs[name])
        time.sleep(rng.uniform(0, seconds[name]))
        if process.poll() is not None:
            seconds[name] *= 0.7
            continue
        children = psutil.Process(process.pid).children()
        process.kill()
        process.wait()
        kills, finished = kills + 1, (folder / name).exists()
        assert main([*arguments(folder, *jobs[name]), "--quiet"]) == (2 if finished else 0)
        np.testing.assert_allclose(read_output(folder / name), whole[name], atol=0.001)
        assert names_in(folder) == sorted([name, "p.png"])
        _, alive = psutil.wait_procs(children, timeout=10)
        assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
