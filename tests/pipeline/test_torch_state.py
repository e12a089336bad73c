"""The caller's settings of torch neither break nor change a result, and are left as they were."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import torch
from inputs import GEOMETRY

from frequencyct import denoise_sinogram
from frequencyct.physics.phantoms import TORSO, project_ellipses
from frequencyct.pipeline.torch_state import plain_torch

BACKENDS = torch.backends
PRECISIONS = [
    *(BACKENDS, BACKENDS.cudnn, BACKENDS.cudnn.conv, BACKENDS.cuda.matmul),
    *(BACKENDS.mkldnn.matmul, BACKENDS.mkldnn.conv),
]


@contextmanager
def precision(owner, value):
    owner.fp32_precision = value
    yield
    owner.fp32_precision = "none"


@contextmanager
def matmul(value):
    torch.set_float32_matmul_precision(value)
    yield
    torch.set_float32_matmul_precision("highest")
    BACKENDS.cuda.matmul.fp32_precision = BACKENDS.mkldnn.matmul.fp32_precision = "none"


@contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


SETTINGS = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu", torch.bfloat16),
    "ieee": lambda: precision(BACKENDS, "ieee"),
    "tf32": lambda: precision(BACKENDS, "tf32"),
    "bf16 convolutions": lambda: precision(BACKENDS.mkldnn.conv, "bf16"),
    "high": lambda: matmul("high"),
    "medium": lambda: matmul("medium"),
    "float64": doubles,
    "another device": lambda: torch.device("meta"),
}


def state():
    older = None
    with suppress(RuntimeError):
        older = torch.get_float32_matmul_precision()
    return [
        *(owner.fp32_precision for owner in PRECISIONS),
        *(older, BACKENDS.cudnn.deterministic, torch.is_grad_enabled()),
        *(torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")),
        *(torch.get_default_dtype(), torch.get_default_device()),
    ]


def denoised(method):
    clean = project_ellipses(TORSO, GEOMETRY)
    noisy = np.random.default_rng(0).normal(clean, 0.03)
    angles = GEOMETRY.angles_deg
    return denoise_sinogram(noisy, angles, method=method, settings={"steps": 3}, device="cpu").image


@pytest.fixture(scope="module", params=["dual-domain", "frequencyct", "zs-n2n"])
def usual(request):
    return request.param, denoised(request.param)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_result_does_not_depend_on_the_callers_settings(name, usual):
    method, expected = usual
    with SETTINGS[name]():
        before = state()
        result = denoised(method)
        after = state()
    np.testing.assert_array_equal(result, expected)
    assert after == before


@pytest.mark.parametrize("name", SETTINGS)
def test_tf32_is_off_for_a_gpu(name):
    with SETTINGS[name]():
        before = state()
        with plain_torch("cuda"):
            inside = [owner.fp32_precision for owner in PRECISIONS]
            assert BACKENDS.cudnn.deterministic and not BACKENDS.cuda.matmul.allow_tf32
        after = state()
    assert set(inside) <= {"ieee", "none"} and after == before


def test_a_setting_that_followed_its_parent_still_does():
    script = """
import sys, torch
from frequencyct.pipeline.torch_state import plain_torch
backends = torch.backends
backends.fp32_precision = "tf32"
with plain_torch("cpu"):
    pass
backends.fp32_precision = "ieee"
print(backends.cudnn.fp32_precision, backends.cuda.matmul.fp32_precision)
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"ieee"] * 2
