"""The network that fuses a slice's layers into one image."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

USUAL_NOISE = 0.05
"""A typical standard deviation of the noise, as a fraction of water's attenuation: 50 HU."""


def sharpest(layers: Tensor) -> Tensor:
    """Select the first layer of (batch, layer, row, column)."""
    return layers[:, :1]


def smoothest(layers: Tensor) -> Tensor:
    """Select the last layer of (batch, layer, row, column)."""
    return layers[:, -1:]


class Fusion(nn.Module):
    """Corrects the smoothest layer, from the differences between layers in units of their noise."""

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
        seen = torch.cat([details, 2 * (level - 1), (deviations / USUAL_NOISE).log()], 1)
        h = self.first(seen.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            h = h + block(h)
        return smoothest(images) + smoothest(deviations) * self.last(h)
