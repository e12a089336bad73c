"""Our own method: an adaptive sinogram filter, an image network, and a return to the data."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import Method, State
from frequencyct.methods.dual_domain.consistency import make_consistent
from frequencyct.methods.dual_domain.layers import LEAST_DRAWS, Layers, noise_layers, ray_variance
from frequencyct.methods.shared.networks import placed
from frequencyct.methods.shared.patches import Patches
from frequencyct.methods.shared.training import Training, seeded, train
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import Scan, derive_seed

_MOST_SLICES = 16
_DRAWS = 6
"""Noise draws to train on, shared out among the slices."""
_USUAL_NOISE, _LEAST_NOISE = 0.05, 0.002
"""In units of water: 50 HU and 2 HU."""


class DualDomainSettings(Training):
    steps: NonNegativeInt = 800
    """For one slice. A fit that n slices share takes the cube root of n times as many."""
    batch: PositiveInt = 12
    learning_rate: PositiveFloat = 4e-3
    channels: PositiveInt = 16
    blocks: PositiveInt = 3
    limits: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (4.0, 1.0, 0.15)
    """Each layer's greatest variance of a ray, in medians. The first layer is the target."""
    alpha: PositiveFloat = 0.5
    """The noise that is added to a training input, as a fraction of its own."""
    orientations: Annotated[int, Field(ge=1, le=8)] = 8
    """Turns and mirror images, to train on and to average."""
    iterations: NonNegativeInt = 8
    """Of the return to the data."""
    error: PositiveFloat = 0.2
    """What that step takes the network's error to be, as a fraction of the noise."""
    model_error: NonNegativeFloat = 0.5
    """And the projector's, in pixels of water: a real edge does not follow the grid."""
    image_error_hu: NonNegativeFloat = 8.0
    """The network's error on an image without raw data. Noise much weaker than this is kept."""


def _turn(x: Tensor, which: int) -> Tensor:
    return (x.flip(-1) if which >= 4 else x).rot90(which % 4, (-2, -1))


def _turn_back(x: Tensor, which: int) -> Tensor:
    x = x.rot90(-(which % 4), (-2, -1))
    return x.flip(-1) if which >= 4 else x


class Fusion(nn.Module):
    """Corrects the smoothest layer. It sees the steps between layers in units of their noise."""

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
        level = F.avg_pool2d(images[:, -1:], 5, 1, 2, count_include_pad=False)
        details = (images - torch.cat([images[:, 1:], level], 1)) / deviations
        seen = torch.cat([details, 2 * (level - 1), (deviations / _USUAL_NOISE).log()], 1)
        h = self.first(seen.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            h = h + block(h)
        return images[:, -1:] + deviations[:, -1:] * self.last(h)


def recorrupt(images: Tensor, noise: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Pang et al.'s input and target, whose errors are uncorrelated if `noise` is like theirs."""
    return images + alpha * noise, images - noise / alpha


class DualDomain(Method[DualDomainSettings]):
    """Ours: an adaptive sinogram filter, a network fitted to the scan's noise, then the data."""

    name = "dual-domain"
    label = "Dual-domain (ours)"
    citation = "This project, with the pairs of Pang et al., CVPR 2021"
    role = "extension"
    regime = "scan"
    domain = "image"
    uses_noise_model = True
    projects_result = True
    settings_class = DualDomainSettings
    published = dict(steps=3200)

    def network(self) -> Fusion:
        s = self.settings
        return placed(Fusion(len(s.limits), s.channels, s.blocks), self.device)

    def _layers(self, scan: Scan, draws: int) -> tuple[Layers, Tensor]:
        """Also as a tensor (images, deviations and then the draws; layer, row, column)."""
        physics, seed = projector(scan.geometry, self.device), derive_seed(self.seed, scan.numbers)
        layers = noise_layers(scan, self.settings.limits, draws, physics, seed)
        stack = np.stack([layers.images, np.hypot(layers.deviations, _LEAST_NOISE), *layers.noise])
        return layers, torch.from_numpy(stack).to(self.device)

    def fit(self, scans: Sequence[Scan]) -> State:
        s, every = self.settings, [(scan, index) for scan in scans for index in range(len(scan))]
        chosen = np.linspace(0, len(every) - 1, min(len(every), _MOST_SLICES)).round().astype(int)
        draws, stacks, bodies = max(_DRAWS // len(chosen), LEAST_DRAWS), [], []
        for scan, index in (every[place] for place in chosen):
            layers, stack = self._layers(scan.take([index]), draws)
            stacks.append(stack.flatten(0, 1))
            bodies.append(layers.body)
        patches = Patches(stacks, bodies, s.patch, 1)

        def loss(step: int) -> Tensor:
            batch = _turn(patches.draw(s.batch), step % s.orientations).unflatten(
                1, (2 + draws, -1)
            )
            # Any unit mixture of the draws is another draw.
            mixture = F.normalize(torch.randn(s.batch, draws, 1, 1, 1, device=self.device))
            given, target = recorrupt(batch[:, 0], (mixture * batch[:, 2:]).sum(1), s.alpha)
            error = network(given, batch[:, 1]) - target[:, :1]
            return (error**2 / (batch[:, 1, :1] * _USUAL_NOISE)).mean()

        with seeded(self.seed):
            network = self.network()
            shared = s.model_copy(update={"steps": round(s.steps * len(chosen) ** (1 / 3))})
            return train(network, loss, shared, self.checkpoint)

    @torch.no_grad()
    def apply(self, state: State, scan: Scan) -> Array:
        with seeded(self.seed):
            network = self.network()
            network.load_state_dict(state)
            return np.stack([self._restore(network, scan.take([i])) for i in range(len(scan))])

    def _restore(self, network: Fusion, scan: Scan) -> Array:
        s, (layers, stack) = self.settings, self._layers(scan, LEAST_DRAWS)
        answers = [
            _turn_back(network(*_turn(stack[:2, None], k)), k) for k in range(s.orientations)
        ]
        estimate = layers.water * torch.cat(answers).mean(0)[0].numpy(force=True)
        estimate *= inscribed_circle(scan.geometry.pixels)
        if scan.image is not None:
            error = (s.image_error_hu / 1000) ** 2 + 1e-12
            kept = error / (error + layers.deviations[0] ** 2)
            return estimate + kept * (scan.image[0] - estimate)
        if not s.iterations:
            return estimate
        noise = max(float(np.median(layers.deviations[0][layers.body])), _LEAST_NOISE)
        mismatch = s.model_error * layers.water * scan.geometry.pixel_mm
        return make_consistent(
            estimate,
            s.error * layers.water * noise,
            scan.sinogram[0],
            ray_variance(scan) + mismatch**2,
            projector(scan.geometry, self.device),
            s.iterations,
        )
