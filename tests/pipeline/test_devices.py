import os
import subprocess
import sys
import time

import pytest
import torch

from frequencyct import InputError, denoise
from frequencyct.methods.fbp_hann import FbpHann
from frequencyct.physics import resources
from frequencyct.pipeline.devices import choose_device, stopwatch


@pytest.fixture
def unusable_gpu(monkeypatch):
    """The driver lists a card, and no kernel runs on it."""
    ones = torch.ones

    def fail(*shape, device=None, **options):
        if str(device).startswith("cuda"):
            raise RuntimeError("CUDA error: no kernel image is available\nFor debugging...")
        return ones(*shape, device=device, **options)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)


def test_auto_passes_over_a_gpu_that_torch_cannot_use(unusable_gpu, caplog):
    assert choose_device("auto") == "cpu"
    assert caplog.messages[-1].endswith("no kernel image is available")
    with pytest.raises(InputError, match="cannot use it: CUDA error: no kernel image"):
        choose_device("cuda:0")


def test_running_out_of_memory_is_explained(torso, monkeypatch):
    def apply(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    monkeypatch.setattr(FbpHann, "apply", apply)
    with pytest.raises(MemoryError, match="ran out of memory"):
        denoise(torso[1], "fbp-hann")


@pytest.mark.parametrize(
    "membership, files",
    [
        (
            "0::/job/step",
            {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}
            | {"job/memory.max": "max", "job/step/memory.max": "1000000"},
        ),
        (
            "4:memory:/job\n2:cpu,cpuacct:/job",
            {"cpu/job/cpu.cfs_quota_us": "-1", "cpu/job/cpu.cfs_period_us": "100000"}
            | {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}
            | {"memory/job/memory.limit_in_bytes": "1000000"},
        ),
    ],
)
def test_the_tightest_limit_holds(membership, files, tmp_path, monkeypatch, request):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    for variable in "OMP_NUM_THREADS", "NUMBA_NUM_THREADS":
        monkeypatch.delenv(variable, raising=False)
    resources._cgroup_cores.cache_clear()
    request.addfinalizer(resources._cgroup_cores.cache_clear)
    assert (resources.cores(), resources.memory_bytes()) == (3, 1_000_000)
    monkeypatch.setenv("OMP_NUM_THREADS", "2,1")
    assert resources.cores() == 2
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    assert resources.cores() == 1


@pytest.mark.slow
def test_with_one_thread_allowed_no_other_is_started():
    script = """
import threading, numpy as np, psutil, torch, frequencyct, tqdm
tqdm.tqdm.monitor_interval = 0
threading.Thread.start = None
hu = np.random.default_rng(0).normal(0, 30, (9, 40, 40))
frequencyct.denoise_images(hu, 4.0, "pixel2pixel", settings={"steps": 2, "batch": 99}, device="cpu")
print(torch.get_num_threads(), psutil.Process().num_threads())
"""
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    output = subprocess.check_output(
        [sys.executable, "-c", script], env=environment | {"OMP_NUM_THREADS": "1"}, text=True
    )
    assert output.split() == ["1", "1"]


@pytest.mark.parametrize(
    "device, worked, seconds", [("cpu", 4, 4), ("cpu", 20, 10), ("cuda", 4, 10)]
)
def test_a_time_leaves_out_waits_for_a_core_but_not_for_a_gpu(monkeypatch, device, worked, seconds):
    with monkeypatch.context() as patch:
        patch.setattr(time, "perf_counter", iter([100, 110]).__next__)
        patch.setattr(time, "process_time", iter([1, 1 + worked]).__next__)
        elapsed = stopwatch(device)
    assert elapsed() == seconds
