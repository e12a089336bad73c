import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.network_method import DOMAIN_SEARCH, NetworkMethod, NetworkSettings
from frequencyct.methods.networks import UNet
from frequencyct.methods.training import ADAM_BETAS


class Noise2VoidSettings(NetworkSettings):
    steps: NonNegativeInt = 1800
    channels: PositiveInt = 8
    depth: PositiveInt = 2
    masked: float = Field(0.05, gt=0, le=1)
    """The fraction of pixels that are hidden, and so scored."""


def hide(batch: Tensor, fraction: float) -> tuple[Tensor, Tensor]:
    """The batch with some pixels replaced by a random one of their 5×5 window, and which."""
    rows, columns = batch.shape[2:]
    down, right = torch.randint(-2, 3, (2, *batch.shape), device=batch.device)
    row = (torch.arange(rows, device=batch.device)[:, None] + down).clamp(0, rows - 1)
    column = (torch.arange(columns, device=batch.device) + right).clamp(0, columns - 1)
    near = batch.flatten(2).gather(2, (row * columns + column).flatten(2)).view_as(batch)
    mask = torch.rand_like(batch) < fraction
    return torch.where(mask, near, batch), mask


class Noise2Void(NetworkMethod[Noise2VoidSettings]):
    """Predicts hidden pixels from their surroundings."""

    name = "noise2void"
    label = "Noise2Void"
    citation = "Krull, Buchholz and Jug, CVPR 2019, 2129–2137"
    regime = "dataset"
    settings_class = Noise2VoidSettings
    search = DOMAIN_SEARCH
    # The authors halve the rate when validation stalls; here it halves at fixed times.
    published = dict(
        scaling="range",
        channels=96,
        masked=0.00198,
        steps=80_000,
        batch=128,
        patch=64,
        learning_rate=4e-4,
        schedule="halving",
        halvings=(0.4, 0.6, 0.8),
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        return UNet(self.settings.channels, self.settings.depth, norm=True)

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        hidden, mask = hide(batch, self.settings.masked)
        return ((network(hidden) - batch).square() * mask).sum() / mask.sum().clamp(min=1)
