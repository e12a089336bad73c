"""Fitting a method once, and applying it later."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.modelfile import Model, read_model, write_model
from frequencyct.methods.base import Budget, State
from frequencyct.methods.registry import DEFAULT_METHOD, MethodChoice, all_names, find_method
from frequencyct.physics.placement import to_host
from frequencyct.pipeline.fingerprint import without_paths
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.sources.base import Source
from frequencyct.pipeline.torch_state import plain_torch
from frequencyct.scan import InputError


def identity(source: Source) -> str:
    """Return a digest of an input's size and its middle slice."""
    source.expect([middle := len(source) // 2])
    coarse = source.glance(middle)[::4, ::4].astype(np.float16)
    return hashlib.sha256(coarse.tobytes() + str(len(source)).encode()).hexdigest()[:16]


def require_shared_fit(runner: Runner, path: Path) -> None:
    if runner.method.regime == "slice":
        raise InputError(
            f"{path}: {runner.method.name} treats each slice on its own, so it has no model to keep"
        )


def save_model(path: Path, runner: Runner, state: State, source: Source) -> None:
    """Write a fit. Settings that name a file are left out, since the weights are in the model."""
    settings = without_paths(runner.settings)
    settings = {key: x for key, x in settings.items() if not str(x).startswith("file:")}
    weights = {name: to_host(values) for name, values in state.items()}
    if not all(values.dtype.kind in "biuf" for values in weights.values()):
        raise InputError(
            f"{runner.method.name} fits more than arrays of numbers; it cannot be saved"
        )
    write_model(path, Model(runner.method.name, settings, runner.seed, identity(source), weights))


def choose_runner(
    method: MethodChoice | None = None,
    settings: Mapping[str, Any] | None = None,
    budget: Budget = "quick",
    seed: int | None = None,
    device: str = "auto",
    strength: float = 1.0,
    model: Path | str | None = None,
) -> tuple[Runner, Model | None]:
    """Return the runner, and the model in this file if there is one.

    A model supplies the method, the settings and the seed that are not given. It cannot make the
    program import anything: a method of the user's own must be named again.
    """
    if model is None:
        method, seed = DEFAULT_METHOD if method is None else method, 0 if seed is None else seed
        return Runner.named(method, settings, budget, seed, device, strength), None
    fitted = read_model(path := Path(model))
    if method is None and fitted.method not in all_names():
        raise InputError(f"{path}: its method is not a built-in one; name it with --method")
    if (name := find_method(method := method or fitted.method).name) != fitted.method:
        raise InputError(f"{path}: it is a model of {fitted.method}, and not of {name}")
    settings, seed = {**fitted.settings, **(settings or {})}, fitted.seed if seed is None else seed
    runner = Runner.named(method, settings, "quick", seed, device, strength)
    require_shared_fit(runner, path)
    if network := getattr(runner.method(runner.settings), "network", None):
        import torch

        try:
            with plain_torch("cpu"), torch.random.fork_rng([]):
                network().load_state_dict(_tensors(fitted))
        except RuntimeError:
            raise InputError(f"{path}: its weights do not fit {name} with these settings") from None
    return runner, fitted


def applying(runner: Runner, model: Model | None, source: Source) -> tuple[Runner, State | None]:
    """Return the runner and the state with which to apply a model, if there is one, to an input."""
    if model is None:
        return runner, None
    foreign = not runner.method.restrains_itself and identity(source) != model.fitted_to
    return replace(runner, foreign=foreign), _tensors(model)


def _tensors(model: Model) -> State:
    import torch

    return {name: torch.from_numpy(values) for name, values in model.weights.items()}
