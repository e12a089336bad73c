"""The network that fuses a slice's layers into one image."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

USUAL_NOISE = 0.05
"""A typical standard deviation of the noise, as a fraction of water's attenuation: 50 HU."""
_EDGE, _LINEAR_RANGE = 6.0, 30.0  # In standard deviations of the noise.
_DENSEST = 2.5  # In units of water.


def sharpest(layers: Tensor) -> Tensor:
    """Select the first layer of (batch, layer, row, column)."""
    return layers[:, :1]


def smoothest(layers: Tensor) -> Tensor:
    """Select the last layer of (batch, layer, row, column)."""
    return layers[:, -1:]


class Fusion(nn.Module):
    """Corrects a first guess, from the differences between layers in units of their noise.

    The guess is the smoothest layer where the layers differ by no more than noise, and the sharpest
    elsewhere. Strong edges are compressed before the network sees them. So its correction stays of
    the size of the noise, even at metal or in a slice that is far cleaner than those it has seen.
    """

    def __init__(self, layers: int, channels: int, blocks: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(2 * layers + 1, channels, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(channels, channels, 3, padding=1),
                nn.ReLU(inplace=True),
                nn.Conv2d(channels, channels, 3, padding=1),
            )
            for _ in range(blocks)
        )
        self.last = nn.Conv2d(channels, 1, 3, padding=1)
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, images: Tensor, deviations: Tensor) -> Tensor:
        level = F.avg_pool2d(smoothest(images), 5, 1, 2, count_include_pad=False)
        details = (images - torch.cat([images[:, 1:], level], 1)) / deviations
        seen = [
            _LINEAR_RANGE * torch.asinh(details / _LINEAR_RANGE),
            2 * (level.clamp(-_DENSEST, _DENSEST) - 1),
            (deviations / USUAL_NOISE).log(),
        ]
        h = self.first(torch.cat(seen, 1).contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            h = h + block(h)
        finest = sharpest(images) - smoothest(images)
        guess = sharpest(images) - finest / (1 + (finest / (_EDGE * sharpest(deviations))) ** 4)
        return guess + smoothest(deviations) * self.last(h)
