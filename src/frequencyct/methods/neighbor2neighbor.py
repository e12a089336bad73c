import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.networks import Noise2NoiseUNet
from frequencyct.methods.shared.training import ADAM_BETAS, RATE_SEARCH

# The ordered pairs of a 2×2 cell's pixels (0 1 / 2 3) that share a side.
_PAIRS = torch.tensor([(0, 1), (1, 0), (0, 2), (2, 0), (1, 3), (3, 1), (2, 3), (3, 2)])


class Neighbor2NeighborSettings(NetworkSettings):
    steps: NonNegativeInt = 1000
    learning_rate: PositiveFloat = 6e-3
    patch: PositiveInt = 48
    channels: PositiveInt = 8
    depth: PositiveInt = 2
    """The number of times that the U-Net halves the resolution."""


def draw_pairs(batch: Tensor) -> Tensor:
    """Choose two adjacent pixels of every 2×2 cell, as indices (batch, 2, row, column)."""
    count, _, rows, columns = batch.shape
    choice = torch.randint(len(_PAIRS), (count, rows // 2, columns // 2), device=batch.device)
    return _PAIRS.to(batch.device, non_blocking=True)[choice].movedim(-1, 1)


def subsample(batch: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    both = F.pixel_unshuffle(batch, 2).gather(1, pairs)
    return both[:, :1], both[:, 1:]


class Neighbor2Neighbor(NetworkMethod[Neighbor2NeighborSettings]):
    """Random neighbouring pixels predict each other, corrected for the signal between them."""

    name = "neighbor2neighbor"
    label = "Neighbor2Neighbor"
    citation = "Huang, Li, Jia, Lu and Liu, CVPR 2021, 14781–14790"
    role = "baseline"
    regime = "dataset"
    settings_class = Neighbor2NeighborSettings
    converged = 16
    search = RATE_SEARCH
    # The steps amount to 100 epochs of 44,328 images in batches of four.
    published = dict(
        scaling="range",
        residual=False,
        channels=48,
        depth=5,
        steps=1_108_200,
        batch=4,
        patch=256,
        learning_rate=3e-4,
        schedule="halving",
        halvings=(0.2, 0.4, 0.6, 0.8),
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        body = Noise2NoiseUNet(self.settings.channels, self.settings.depth, 0.2, "transposed")
        if not self.settings.residual:
            for layer in body.modules():
                if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                    nn.init.kaiming_normal_(layer.weight).data.mul_(0.1)
        return body

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        pairs = draw_pairs(batch)
        first, second = subsample(batch, pairs)
        with torch.no_grad():
            clean_first, clean_second = subsample(network(batch), pairs)
        error = network(first) - second
        return error.square().mean() + 2 * progress * F.mse_loss(error, clean_first - clean_second)
