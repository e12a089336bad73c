"""LoTA-N2N, as we read its abstract. The cell size, the weight and the schedule are ours."""

import copy
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import State
from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.diagonal_pairs import (
    ZS_N2N_PUBLISHED,
    diagonal_halves,
    diagonal_loss,
)
from frequencyct.methods.shared.networks import plain_cnn
from frequencyct.methods.shared.training import seeded
from frequencyct.scan import Scan


class LotaSettings(NetworkSettings):
    steps: NonNegativeInt = 800
    """The number of training steps in each of the two stages. The first is a whole ZS-N2N."""
    learning_rate: PositiveFloat = 1.2e-2
    channels: PositiveInt = 32
    cell: PositiveInt = 8
    """The side in pixels of the cells in which the trace is taken."""
    weight: NonNegativeFloat = 0.3
    """The weight of the trace term in the second stage's loss."""


def local_trace(error: Tensor, residual: Tensor, cell: int) -> Tensor:
    """Return the mean absolute inner product per cell, so that opposite signs cannot cancel."""
    return F.avg_pool2d(error * residual, cell, ceil_mode=True).abs().mean()


class LotaN2n(NetworkMethod[LotaSettings]):
    """ZS-N2N, then a local penalty on errors that follow the target's noise (an interpretation)."""

    name = "lota-n2n"
    label = "LoTA-N2N"
    citation = "Hu, Xia, Liu et al., arXiv:2607.24135"
    role = "related"
    settings_class = LotaSettings
    converged = 2
    search = tuple({"weight": weight} for weight in (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0))
    # These are ZS-N2N's settings, since the authors' own are unknown.
    published = ZS_N2N_PUBLISHED
    _teacher: nn.Module | None = None

    def body(self) -> nn.Module:
        return plain_cnn(self.settings.channels, 2)

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        total = diagonal_loss(network, batch, batch)
        if self._teacher is None:
            return total
        first, second = diagonal_halves(batch)
        sources, targets = torch.cat([first, second]), torch.cat([second, first])
        # The proxy is of the target's own pixels. The teacher's answer to the student's input
        # would make the term a mere pull towards the teacher.
        proxy = torch.cat(diagonal_halves(self._teacher(batch))[::-1])
        trace = local_trace(network(sources) - proxy, targets - proxy, self.settings.cell)
        return total + self.settings.weight * trace

    def fit(self, scans: Sequence[Scan]) -> State:
        with seeded(self.seed):
            network, images, self._teacher = self.network(), [self.layers(scans[0], 0)], None
            self.fit_network(network, images, scans)
            self._teacher = copy.deepcopy(network).requires_grad_(False)
            return self.fit_network(network, images, scans)
