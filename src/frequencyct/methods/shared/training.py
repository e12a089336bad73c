"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.optim.adam import adam
from tqdm import trange

from frequencyct.methods.base import Settings, State

WHOLE = 100_000
"""A patch size that takes in all of the data."""
ADAM_BETAS = (0.9, 0.999)
"""Adam's own defaults, which most authors keep."""
CHECKPOINT_SECONDS = 60.0
_BLOCK = 50


class Training(Settings):
    steps: NonNegativeInt = 300
    batch: PositiveInt = 8
    patch: PositiveInt = 32
    learning_rate: PositiveFloat = 3e-3
    schedule: Literal["one-cycle", "halving", "plateau"] = "one-cycle"
    halvings: tuple[float, ...] = ()
    """For `halving`: the fractions of training at which the rate halves."""
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: NonNegativeFloat = 0.0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make a block repeatable, and leave the caller's random state as it was.

    It also turns off TF32, whose rounding of a line integral is as large as the noise on it.
    """
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    with torch.random.fork_rng(devices), exact:
        torch.manual_seed(seed)
        yield


def rate_factor(settings: Training, progress: float) -> float:
    """The learning rate's multiplier once this fraction of the steps is done."""
    if settings.schedule == "halving":
        return 0.5 ** sum(progress >= fraction for fraction in settings.halvings)
    # Both warm up over the first tenth; `plateau` then holds the rate until the last 30%.
    decay_from = {"one-cycle": 0.1, "plateau": 0.7}[settings.schedule]
    decayed = max(progress - decay_from, 0) / (1 - decay_from)
    return min(0.04 + progress / 0.1, 1) * math.cos(decayed * math.pi / 2) ** 2


def train(
    network: nn.Module,
    loss: Callable[[int], Tensor],
    settings: Training,
    checkpoint: Path | None = None,
) -> State:
    """Minimise `loss`, which is told the step and draws its own batch from torch's generator.

    Nothing in a step waits for the device. With a `checkpoint`, a fit that was interrupted goes
    on from there, to the same result.
    """
    parameters: list[Tensor] = list(network.parameters())
    moments = [[torch.zeros_like(p) for p in parameters] for _ in range(2)]
    counts = [torch.zeros((), device=p.device) for p in parameters]
    everything = [*network.state_dict().values(), *moments[0], *moments[1], *counts]
    seed, first = int(torch.randint(2**62, ())), 0
    if checkpoint and checkpoint.exists():
        first, saved = torch.load(checkpoint)
        for tensor, value in zip(everything, saved, strict=True):
            tensor.copy_(value)
    network.train()
    last_saved = time.monotonic()
    for step in trange(first, settings.steps, desc="fit", leave=False, delay=2, disable=None):
        if step % _BLOCK == 0:
            torch.manual_seed(seed + step)  # So that a checkpoint needs no generator's state.
            if checkpoint and time.monotonic() - last_saved >= CHECKPOINT_SECONDS:
                _require_finite(parameters)
                torch.save((step, everything), checkpoint.with_suffix(".partial"))
                checkpoint.with_suffix(".partial").replace(checkpoint)
                last_saved = time.monotonic()
        gradients = torch.autograd.grad(loss(step), parameters)
        # The optimiser classes would import torch's compiler, which takes longer than some fits.
        # The fused step needs each gradient laid out in memory as its parameter is.
        with torch.no_grad():
            adam(
                parameters,
                [torch.empty_like(p).copy_(g) for p, g in zip(parameters, gradients, strict=True)],
                moments[0],
                moments[1],
                [],
                counts,
                fused=True,
                decoupled_weight_decay=True,
                amsgrad=False,
                beta1=settings.betas[0],
                beta2=settings.betas[1],
                lr=settings.learning_rate * rate_factor(settings, step / settings.steps),
                weight_decay=settings.weight_decay,
                eps=1e-8,
                maximize=False,
            )
    _require_finite(parameters)
    return network.eval().state_dict()


def _require_finite(parameters: Sequence[Tensor]) -> None:
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise FloatingPointError("the fit diverged: lower its learning_rate")
