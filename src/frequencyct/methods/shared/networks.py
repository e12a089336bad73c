"""The networks that the methods train. Each keeps the rows and columns of its input."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def placed[M: nn.Module](network: M, device: str) -> M:
    """Move a network to the device, in the memory layout in which its convolutions are fastest."""
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def plain_cnn(channels: int, layers: int) -> nn.Sequential:
    """Return a network of `layers` 3×3 convolutions with leaky ReLUs, then a 1×1 convolution."""
    parts: list[nn.Module] = []
    for before, after in pairwise([1] + [channels] * layers):
        parts += [nn.Conv2d(before, after, 3, padding=1), nn.LeakyReLU(0.2, inplace=True)]
    return nn.Sequential(*parts, nn.Conv2d(channels, 1, 1))


class Residual(nn.Module):
    """A network that adds a correction to its input. The correction is zero before training."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body
        last = [module for module in body.modules() if isinstance(module, nn.Conv2d)][-1]
        for parameter in last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def _convolutions(widths: Sequence[int], slope: float, norm: bool = False) -> nn.Sequential:
    parts: list[nn.Module] = []
    for before, after in pairwise(widths):
        parts.append(nn.Conv2d(before, after, 3, padding=1))
        if norm:
            parts.append(nn.BatchNorm2d(after))
        parts.append(nn.LeakyReLU(slope, inplace=True))
    return nn.Sequential(*parts)


def fill(x: Tensor, multiple: int) -> Tensor:
    """Repeat the last row and column until `multiple` divides each side, so it can be halved.

    Torch's own padding of this kind has a gradient that differs between runs on a GPU.
    """
    for axis in -2, -1:
        if missing := -x.shape[axis] % multiple:
            x = torch.cat([x, *[x.narrow(axis, -1, 1)] * missing], axis)
    return x


class UNet(nn.Module):
    """The U-Net of Ronneberger et al.

    It has two 3×3 layers per level, and the number of channels doubles at each pooling.
    """

    def __init__(self, channels: int, depth: int, norm: bool, inputs: int = 1) -> None:
        super().__init__()
        widths = [min(channels * 2**level, 512) for level in range(depth + 1)]
        self.down = nn.ModuleList(
            _convolutions([a, b, b], 0, norm) for a, b in pairwise([inputs, *widths])
        )
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairwise(widths))
        self.up = nn.ModuleList(_convolutions([2 * a, a, a], 0, norm) for a in widths[:-1])
        self.out = nn.Conv2d(channels, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.down[0](fill(x, 2 ** len(self.up)))]
        for block in self.down[1:]:
            skips.append(block(F.max_pool2d(skips[-1], 2)))
        h = skips.pop()
        for enlarge, block in zip(self.enlarge[::-1], self.up[::-1], strict=True):
            h = block(torch.cat([enlarge(h), skips.pop()], 1))
        return self.out(h)[..., : x.shape[-2], : x.shape[-1]]


class Noise2NoiseUNet(nn.Module):
    """The U-Net of Lehtinen et al.

    The encoder has `channels` channels and the decoder twice as many. The last skip connection
    carries the input itself.
    """

    def __init__(
        self, channels: int, depth: int, slope: float, enlarge: Literal["nearest", "transposed"]
    ) -> None:
        super().__init__()
        c, wide = channels, 2 * channels
        self.down = nn.ModuleList(
            _convolutions([1, c, c] if level == 0 else [c, c], slope) for level in range(depth)
        )
        self.bottom = _convolutions([c, c], slope)
        below, skips = [c] + [wide] * (depth - 1), [c] * (depth - 1) + [1]
        self.enlarge = nn.ModuleList(
            nn.Upsample(scale_factor=2) if enlarge == "nearest" else nn.ConvTranspose2d(b, b, 2, 2)
            for b in below
        )
        self.up = nn.ModuleList(
            _convolutions([b + skip, wide, wide], slope)
            for b, skip in zip(below, skips, strict=True)
        )
        self.out = nn.Sequential(
            *(m for _ in range(2) for m in (nn.Conv2d(wide, wide, 1), nn.LeakyReLU(slope))),
            nn.Conv2d(wide, 1, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        skips = [fill(x, 2 ** len(self.down))]
        for block in self.down:
            skips.append(F.max_pool2d(block(skips[-1]), 2))
        h = self.bottom(skips.pop())
        for enlarge, block in zip(self.enlarge, self.up, strict=True):
            h = block(torch.cat([enlarge(h), skips.pop()], 1))
        return self.out(h)[..., : x.shape[-2], : x.shape[-1]]


class MixedScaleDense(nn.Module):
    """The mixed-scale dense network of Pelt and Sethian.

    Every layer sees the outputs of all earlier layers, and the dilations cycle from 1 to 10.
    """

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv2d(index + 1, 1, 3, padding=index % 10 + 1, dilation=index % 10 + 1)
            for index in range(depth)
        )
        self.out = nn.Conv2d(depth + 1, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = torch.cat([x, F.relu(layer(x))], 1)
        return self.out(x)
