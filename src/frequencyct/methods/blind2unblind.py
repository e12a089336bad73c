import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.networks import Noise2NoiseUNet
from frequencyct.methods.shared.training import ADAM_BETAS, RATE_SEARCH

_CELL = 4
_NEIGHBOURS = torch.tensor([[1.0, 2, 1], [2, 0, 2], [1, 2, 1]])[None, None] / 12
_FIRST_WEIGHT, _LAST_WEIGHT = 2.0, 20.0


class Blind2UnblindSettings(NetworkSettings):
    steps: NonNegativeInt = 700
    batch: PositiveInt = 2
    patch: PositiveInt = 24
    channels: PositiveInt = 8
    depth: PositiveInt = 2
    """The number of times that the U-Net halves the resolution."""
    residual: bool = False
    """With a residual connection the unmasked prediction, which gets no gradient, stays noisy."""


def cell_masks(like: Tensor) -> Tensor:
    """Return 16 masks (mask, 1, 1, row, column), each selecting one position of every 4×4 cell."""
    rows, columns = (torch.arange(side, device=like.device) % _CELL for side in like.shape[-2:])
    position = rows[:, None] * _CELL + columns
    return (position == torch.arange(_CELL**2, device=like.device)[:, None, None])[:, None, None]


def blind_estimate(network: nn.Module, noisy: Tensor, together: bool = True) -> Tensor:
    """Predict each pixel from an input in which a weighted mean of its neighbours replaces it."""
    kernel = _NEIGHBOURS.to(noisy, non_blocking=True)
    masks = cell_masks(noisy)
    hidden = torch.where(masks, F.conv2d(noisy, kernel, padding=1), noisy)
    if together:
        return (network(hidden.flatten(0, 1)).view_as(hidden) * masks).sum(0)
    return (torch.stack([network(one) for one in hidden]) * masks).sum(0)


class Blind2Unblind(NetworkMethod[Blind2UnblindSettings]):
    """Blind-spot training that hands over to the unmasked prediction."""

    name = "blind2unblind"
    label = "Blind2Unblind"
    citation = "Wang, Liu, Li and Han, CVPR 2022, 2027–2036"
    role = "baseline"
    regime = "dataset"
    settings_class = Blind2UnblindSettings
    converged = 16
    search = (*RATE_SEARCH, *({"learning_rate": 7.5e-4 / 2**power} for power in (1, 2, 3)))
    # The steps amount to 100 epochs of 44,328 images in batches of four.
    published = dict(
        scaling="range",
        channels=48,
        depth=5,
        steps=1_108_200,
        batch=4,
        patch=128,
        learning_rate=3e-4,
        weight_decay=1e-8,
        schedule="halving",
        halvings=(0.2, 0.4, 0.6, 0.8),
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        return Noise2NoiseUNet(self.settings.channels, self.settings.depth, 0.1, "nearest")

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        weight = _FIRST_WEIGHT + (_LAST_WEIGHT - _FIRST_WEIGHT) * max(progress - 0.8, 0) / 0.2
        blind = blind_estimate(network, batch)
        with torch.no_grad():
            visible = network(batch)
        return F.mse_loss(blind + weight * visible, (1 + weight) * batch) + F.mse_loss(blind, batch)

    def predict(self, network: nn.Module, noisy: Tensor) -> Tensor:
        blind = blind_estimate(network, noisy, together=False)
        return (blind + _LAST_WEIGHT * network(noisy)) / (1 + _LAST_WEIGHT)
