"""FrequencyCT's network, in a form that trains many slices' networks at once."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from frequencyct.methods.base import State
from frequencyct.methods.frequencyct.settings import FrequencyCtSettings


class Networks(nn.Module):
    """Independent networks that run side by side, one per input channel.

    Each is a stack of unpadded 3×3 layers that adds a correction to its input. It learns on values
    in [0, T], where T is the truncation threshold, and must work far above T. Without biases it
    commutes with scaling, and with first-layer kernels of zero mean it commutes with adding a
    constant.
    """

    def __init__(self, settings: FrequencyCtSettings, states: Sequence[State]) -> None:
        super().__init__()
        self.settings, self.count = settings, len(states)
        joined = {name: torch.cat([state[name] for state in states]) for name in states[0]}
        self.weights = nn.ParameterDict({name: nn.Parameter(x) for name, x in joined.items()})

    @staticmethod
    def untrained(settings: FrequencyCtSettings, seed: int) -> State:
        generator = torch.Generator().manual_seed(seed)
        widths = [1] + [settings.channels] * (settings.layers - 1) + [1]
        state = {}
        for layer, (before, after) in enumerate(pairwise(widths)):
            deviation = 0 if layer == settings.layers - 1 else (9 * before) ** -0.5
            state[f"kernel{layer}"] = deviation * torch.randn(
                after, before, 3, 3, generator=generator
            )
            if settings.bias:
                state[f"bias{layer}"] = torch.zeros(after)
        return state

    def states(self) -> list[State]:
        parts = {name: x.detach().chunk(self.count) for name, x in self.weights.items()}
        return [{name: x[index] for name, x in parts.items()} for index in range(self.count)]

    def crop(self, x: Tensor) -> Tensor:
        margin = self.settings.layers
        return x[..., margin:-margin, margin:-margin]

    def forward(self, x: Tensor) -> Tensor:
        h = x if self.count == 1 else x.transpose(0, 1)[:, None]
        convolved = _one_convolution if self.count == 1 else _convolutions
        for layer in range(self.settings.layers):
            kernel, bias = self.weights[f"kernel{layer}"], self.weights.get(f"bias{layer}")
            if layer == 0 and self.settings.zero_mean:
                kernel = kernel - kernel.mean((2, 3), keepdim=True)
            if layer > 0 and not self.settings.linear:
                h = h.relu_() if self.count == 1 else h.relu()
            h = convolved(h, kernel, bias)
        return self.crop(x) + (h if self.count == 1 else h[:, 0].transpose(0, 1))


def _one_convolution(h: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    return F.conv2d(h, kernel, bias).contiguous(memory_format=torch.channels_last)


def _convolutions(h: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """Convolve (network, channel, patch, row, column), as one product of stacked matrices.

    A grouped convolution gives the same, but cuDNN's is several times slower at these sizes.
    """
    count, windows = len(h), h.unfold(3, 3, 1).unfold(4, 3, 1).permute(0, 1, 5, 6, 2, 3, 4)
    weights = kernel.flatten(1).unflatten(0, (count, -1))
    sums = weights @ windows.reshape(count, weights.shape[2], -1)
    if bias is not None:
        sums = sums + bias.view(count, -1, 1)
    return sums.unflatten(2, windows.shape[4:])
