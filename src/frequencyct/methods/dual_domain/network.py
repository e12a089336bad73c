"""The network that fuses a slice's layers into one image."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

USUAL_NOISE = 0.05
"""A typical standard deviation of the noise, as a fraction of water's attenuation: 50 HU."""
_EDGE, _LINEAR_RANGE = 6.0, 30.0  # In standard deviations of the noise.
_DENSEST = 2.5  # In units of water.
_LEVEL = 5  # The side of the box over which the local level is taken.
_TILE = {True: 256, False: 2048}  # On the CPU a tile should fit the cache, and on a GPU its memory.


def sharpest(layers: Tensor) -> Tensor:
    """Select the first layer of (batch, layer, row, column)."""
    return layers[:, :1]


def smoothest(layers: Tensor) -> Tensor:
    """Select the last layer of (batch, layer, row, column)."""
    return layers[:, -1:]


def _level(images: Tensor) -> Tensor:
    """Average over a box. On the CPU, this is several times as fast as torch's pooling."""
    images = F.pad(images, [_LEVEL // 2] * 4, "replicate")
    for axis in -2, -1:
        length = images.shape[axis] - _LEVEL + 1
        images = reduce(torch.add, (images.narrow(axis, first, length) for first in range(_LEVEL)))
    return images / _LEVEL**2


def _stretches(length: int, most: int, margin: int) -> Iterator[tuple[slice, slice]]:
    """Cut an axis into equal parts. Yield each with its margins, and its place within those."""
    count = -(-length // most)
    for first, stop in pairwise(length * part // count for part in range(count + 1)):
        start = max(first - margin, 0)
        yield slice(start, stop + margin), slice(first - start, stop - start)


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
        level = _level(smoothest(images))
        details = (images - torch.cat([images[:, 1:], level], 1)) / deviations
        seen = [
            details / (1 + (details / _LINEAR_RANGE).square()).sqrt().sqrt(),
            2 * (level.clamp(-_DENSEST, _DENSEST) - 1),
            (deviations / USUAL_NOISE).log(),
        ]
        h = self.first(torch.cat(seen, 1).contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            h = h + block(h)
        finest = sharpest(images) - smoothest(images)
        guess = sharpest(images) - finest / (1 + (finest / (_EDGE * sharpest(deviations))) ** 4)
        return guess + smoothest(deviations) * self.last(h)

    def in_tiles(self, images: Tensor, deviations: Tensor) -> Tensor:
        """Give the result of `forward` for a slice of any size, in little memory."""
        margin = _LEVEL // 2 + 2 * len(self.blocks) + 2
        rows, columns = (
            list(_stretches(side, _TILE[images.is_cpu], margin)) for side in images.shape[-2:]
        )
        strips = [
            [
                self(images[..., y, x], deviations[..., y, x])[..., down, across]
                for x, across in columns
            ]
            for y, down in rows
        ]
        return torch.cat([torch.cat(strip, -1) for strip in strips], -2)
