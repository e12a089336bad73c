"""The training loop that all learned methods share."""

import io
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.optim.adam import adam

from frequencyct.bars import bar
from frequencyct.methods.base import Settings, State

WHOLE = 100_000
"""A patch size that takes in all of the data."""
ADAM_BETAS = (0.9, 0.999)
"""Adam's own defaults, which most authors keep."""
RATE_SEARCH = tuple({"learning_rate": 7.5e-4 * 2**power} for power in range(7))
"""The tuning trials of a method that has no setting which matters more than its learning rate."""
CHECKPOINT_SECONDS = 60.0
_BLOCK = 50
_MOMENTUM, _MUON_RATE = 0.9, 7.0  # The rate is a multiple of Adam's.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_LARGE_STEP_PIXELS = 2**16


class Training(Settings):
    steps: NonNegativeInt = 300
    """The number of training steps."""
    batch: PositiveInt = 8
    """The number of patches in each step."""
    patch: PositiveInt = 32
    """The side of a training patch, in pixels or detector bins."""
    learning_rate: PositiveFloat = 3e-3
    """The highest learning rate."""
    schedule: Literal["one-cycle", "halving", "plateau"] = "one-cycle"
    """How the learning rate changes during training."""
    halvings: tuple[float, ...] = ()
    """The fractions of training at which the `halving` schedule halves the learning rate."""
    betas: tuple[float, float] = (0.9, 0.99)
    """The decay rates of Adam's two moving averages."""
    weight_decay: NonNegativeFloat = 0.0
    """The decoupled weight decay, as in AdamW."""

    def wants_threads(self) -> bool:
        return self.batch * self.patch**2 >= _LARGE_STEP_PIXELS


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make a block repeatable, and leave the caller's random state as it was."""
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(devices):
        torch.manual_seed(seed)
        yield


def rate_factor(settings: Training, progress: float) -> float:
    """Return the factor on the learning rate once this fraction of the steps is done."""
    if settings.schedule == "halving":
        return 0.5 ** sum(progress >= fraction for fraction in settings.halvings)
    # Both warm up over the first tenth; `plateau` then holds the rate until the last 30%.
    decay_from = {"one-cycle": 0.1, "plateau": 0.7}[settings.schedule]
    decayed = max(progress - decay_from, 0) / (1 - decay_from)
    return min(0.04 + progress / 0.1, 1) * math.cos(decayed * math.pi / 2) ** 2


def train(
    network: nn.Module,
    losses: Callable[[int], Iterable[Tensor]],
    settings: Training,
    checkpoint: Path | None = None,
    hidden: Sequence[Tensor] = (),
) -> State:
    """Minimise the sum of `losses(step)`, which draws its own batches from torch's generator.

    Each term is differentiated before the next is asked for, so a large batch can go in parts.
    Nothing in a step waits for the device. With a `checkpoint`, a fit that was interrupted goes
    on from there, to the same result. The `hidden` weights, which have one shape, are fitted by
    Muon, and all others by Adam.
    """
    plain = [p for p in network.parameters() if not any(p is weight for weight in hidden)]
    parameters: list[Tensor] = [*plain, *hidden]
    moments = [[torch.zeros_like(p) for p in parameters] for _ in range(2)]
    counts = [torch.zeros((), device=p.device) for p in plain]
    everything = [*network.state_dict().values(), *moments[0], *moments[1], *counts]
    seed, first = int(torch.randint(2**62, ())), 0
    if checkpoint and checkpoint.exists():
        first, saved = torch.load(checkpoint)
        for tensor, value in zip(everything, saved, strict=True):
            tensor.copy_(value)
    network.train()
    last_saved = time.monotonic()
    for step in bar(range(first, settings.steps), "fit", "step", done=first, delay=1):
        if step % _BLOCK == 0:
            torch.manual_seed(seed + step)  # A checkpoint then needs no generator state.
            if checkpoint and time.monotonic() - last_saved >= CHECKPOINT_SECONDS:
                _require_finite(parameters)
                _save(checkpoint, step, everything)
                last_saved = time.monotonic()
        # The fused step needs each gradient laid out in memory as its parameter is.
        gradients = [torch.zeros_like(p) for p in parameters]
        for loss in losses(step):
            for total, part in zip(gradients, torch.autograd.grad(loss, parameters), strict=True):
                total += part
        # The optimiser classes would import torch's compiler, which takes longer than some fits.
        rate, split = (
            settings.learning_rate * rate_factor(settings, step / settings.steps),
            len(plain),
        )
        with torch.no_grad():
            if hidden:
                _muon(hidden, gradients[split:], moments[0][split:], rate)
            adam(
                list(plain),
                gradients[:split],
                moments[0][:split],
                moments[1][:split],
                [],
                counts,
                fused=True,
                decoupled_weight_decay=True,
                amsgrad=False,
                beta1=settings.betas[0],
                beta2=settings.betas[1],
                lr=rate,
                weight_decay=settings.weight_decay,
                eps=1e-8,
                maximize=False,
            )
    _require_finite(parameters)
    return network.eval().state_dict()


def _muon(
    weights: Sequence[Tensor], gradients: list[Tensor], momenta: list[Tensor], rate: float
) -> None:
    """Take a step along each layer's momentum, with all of its singular values made about equal.

    See Jordan et al., "Muon: an optimizer for hidden layers in neural networks", 2024. Torch's own
    takes no convolutions.
    """
    for momentum, gradient in zip(momenta, gradients, strict=True):
        momentum.lerp_(gradient, 1 - _MOMENTUM)
    x = torch.stack(gradients).lerp(torch.stack(momenta), _MOMENTUM).flatten(2)
    x, (a, b, c) = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-30), _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    for weight, change in zip(weights, x, strict=True):
        weight.sub_(change.view(weight.shape), alpha=rate * _MUON_RATE)


def _save(checkpoint: Path, step: int, tensors: Sequence[Tensor]) -> None:
    """Save a checkpoint by way of memory, as torch's own writer hides the cause of a failure."""
    content, partial = io.BytesIO(), checkpoint.with_suffix(".partial")
    torch.save((step, tensors), content)
    partial.write_bytes(content.getbuffer())
    partial.replace(checkpoint)


def _require_finite(parameters: Sequence[Tensor]) -> None:
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise FloatingPointError("the fit diverged: lower its learning_rate")
