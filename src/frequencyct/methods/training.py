"""The one training loop, and the patches that feed it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from tqdm import trange

from frequencyct.methods.base import Settings, State

WHOLE = 100_000
"""A patch size that takes in all of the data."""
ADAM_BETAS = (0.9, 0.999)
"""Adam's own defaults, which most authors keep."""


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
    """Seed torch for a block, leaving the caller's random state as it was."""
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(devices):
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


def train(network: nn.Module, loss: Callable[[float], Tensor], settings: Training) -> State:
    """Minimise `loss`, which draws its own batch and is told the fraction of steps done."""
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=settings.betas, weight_decay=settings.weight_decay, fused=True
    )
    network.train()
    for step in trange(settings.steps, desc="fit", leave=False, delay=2, disable=None):
        progress = step / settings.steps
        optimiser.param_groups[0]["lr"] = settings.learning_rate * rate_factor(settings, progress)
        optimiser.zero_grad()
        loss(progress).backward()
        optimiser.step()
    network.eval()
    state = network.state_dict()
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise FloatingPointError("the fit diverged: lower its learning_rate")
    return state


class Patches:
    """Random square patches of some images, each (layer, row, column), which may differ in size.

    Layers are cut at the same place. `where` marks, for each image, the places to centre on.
    """

    def __init__(
        self,
        images: Sequence[Tensor],
        settings: Training,
        rng: np.random.Generator,
        where: Sequence[np.ndarray] | None = None,
        multiple: int = 1,
    ) -> None:
        self.images, self.batch, self.rng = images, settings.batch, rng
        self.shape = [
            min(settings.patch, *(image.shape[axis] for image in images)) // multiple * multiple
            for axis in (1, 2)
        ]
        self.centres = [
            np.flatnonzero(where[index] if where and where[index].any() else np.ones(x.shape[1:]))
            for index, x in enumerate(images)
        ]

    def draw(self) -> Tensor:
        """(batch, layer, row, column)"""
        height, width = self.shape
        patches = []
        for index in self.rng.integers(len(self.images), size=self.batch):
            image, centres = self.images[index], self.centres[index]
            row, column = divmod(int(centres[self.rng.integers(len(centres))]), image.shape[2])
            top = min(max(row - height // 2, 0), image.shape[1] - height)
            left = min(max(column - width // 2, 0), image.shape[2] - width)
            patches.append(image[:, top : top + height, left : left + width])
        return torch.stack(patches)
