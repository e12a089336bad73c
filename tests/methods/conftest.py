from itertools import pairwise

import pytest
import torch
from safetensors.torch import save_file

from frequencyct.methods.registry import find_method
from frequencyct.pipeline.runner import Runner


@pytest.fixture(scope="session")
def tiny_vgg(tmp_path_factory):
    """Random weights under VGG's keys, so that no test downloads any."""
    torch.manual_seed(0)
    tensors = {}
    for place, (before, after) in zip((0, 2, 5), pairwise((3, 4, 4, 4)), strict=True):
        tensors[f"features.{place}.weight"] = torch.randn(after, before, 3, 3)
        tensors[f"features.{place}.bias"] = torch.ones(after)
    path = tmp_path_factory.mktemp("vgg") / "model.safetensors"
    save_file(tensors, path)
    return str(path)


@pytest.fixture
def make(tiny_vgg):
    def make(name, budget="quick", device="cpu", seed=0, **settings):
        if reason := find_method(name).unavailable():
            pytest.skip(reason)
        if name == "sswl-idn":
            settings |= {"perceptual_model": tiny_vgg, "perceptual_weight": 0.01}
        return Runner.named(name, settings, budget, seed, device)

    return make
