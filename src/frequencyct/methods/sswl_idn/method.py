from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.shared.blind_spots import hide, masked_error
from frequencyct.methods.shared.supervised import (
    RedCnnNetwork,
    SupervisedMethod,
    SupervisedSettings,
)
from frequencyct.methods.shared.training import ADAM_BETAS
from frequencyct.methods.sswl_idn.perceptual import Perceptual
from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import LabelledScan

_ABDOMEN_WINDOW = (40.0, 300.0)


class SswlSettings(SupervisedSettings):
    steps: NonNegativeInt = 2400
    learning_rate: PositiveFloat = 2e-3
    pretext: Literal["window", "none", "reconstruction", "noisy-as-clean", "noise2void"] = "window"
    """The task that the network learns before it sees any reference."""
    pretext_length: PositiveFloat = 0.33
    """The number of steps of the pretext task, as a fraction of the fine-tuning steps."""
    latent: PositiveInt = 32
    """The size of the variational bottleneck."""
    perceptual_weight: NonNegativeFloat = 0.6
    """The weight of the perceptual term in the loss."""
    kl_weight: NonNegativeFloat = 1.0
    """The weight of the bottleneck's Kullback–Leibler term in the loss."""
    perceptual_model: str = "timm/vgg19.tv_in1k"
    """The VGG of the perceptual term, as a Hugging Face repository or a safetensors file."""
    perceptual_blocks: PositiveInt = 2
    """The number of VGG's blocks that the perceptual term uses."""
    perceptual_patches: PositiveInt = 1
    """How many of a batch's patches the perceptual term sees. VGG costs more than the network."""


def window_level(hu: Array, centre: float, width: float) -> Array:
    """Apply DICOM's linear display window, which maps HU onto [0, 1]."""
    return np.clip((hu - centre + 0.5) / (width - 1) + 0.5, 0, 1)


def resampled(x: Tensor, shape: Sequence[int], mode: Literal["area", "linear"]) -> Tensor:
    """Do what `interpolate` does, as two matrix products, whose gradient on a GPU is repeatable."""
    down, across = (
        F.interpolate(torch.eye(before, device=x.device)[None], after, mode=mode)[0]
        for before, after in zip(x.shape[2:], shape, strict=True)
    )
    return down.T @ x @ across


class Bottleneck(nn.Module):
    """The variational bottleneck of RVAE. Like the authors' own, it also samples at inference."""

    def __init__(self, channels: int, latent: int) -> None:
        super().__init__()
        self.encode = nn.Linear(16 * channels, 2 * latent)
        self.decode = nn.Linear(latent, 16 * channels)
        self.kl = torch.zeros(())

    def forward(self, x: Tensor) -> Tensor:
        mean, log_variance = self.encode(resampled(x, (4, 4), "area").flatten(1)).chunk(2, 1)
        self.kl = (mean.square() + log_variance.exp() - 1 - log_variance).mean() / 2
        sample = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        return resampled(self.decode(sample).view(len(x), -1, 4, 4), x.shape[2:], "linear")


class SswlIdn(SupervisedMethod[SswlSettings]):
    """A variational RED-CNN that first learns window-levelling, then low- to full-dose pairs."""

    name = "sswl-idn"
    label = "SSWL-IDN (supervised)"
    citation = "Haque, Wang and Imran, MICCAI MLMI 2021; arXiv:2105.07153"
    settings_class = SswlSettings
    # Each phase runs for 15 epochs of 1,303 slices in batches of ten. The authors divide the
    # learning rate by ten after eight epochs.
    published = dict(
        channels=96,
        latent=256,
        steps=1950,
        pretext_length=1.0,
        batch=10,
        patch=256,
        perceptual_blocks=5,
        perceptual_patches=10,
        learning_rate=1e-5,
        schedule="halving",
        halvings=(8 / 15,) * 3,
        betas=ADAM_BETAS,
    )
    _blind = False

    @classmethod
    def unavailable(cls) -> str | None:
        needed = all(map(find_spec, ("huggingface_hub", "safetensors")))
        return None if needed else "it needs two packages: pip install huggingface-hub safetensors"

    def body(self) -> nn.Module:
        s = self.settings
        return RedCnnNetwork(s.channels, Bottleneck(s.channels, s.latent))

    @cached_property
    def _perceptual(self) -> Perceptual:
        s = self.settings
        return Perceptual(s.perceptual_model, s.perceptual_blocks, self.device)

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        s, (given, target) = self.settings, batch.split(1, 1)
        if self._blind:
            hidden, mask = hide(given, 0.05)
            total = masked_error(network(hidden), given, mask)
        else:
            output = network(given)
            total = F.mse_loss(output, target)
            if s.perceptual_weight:
                # Halved, values from air to 1000 HU span VGG's [0, 1].
                some = (x[: s.perceptual_patches] / 2 for x in (output, target))
                total = total + s.perceptual_weight * self._perceptual(*some)
        assert isinstance(network.bottleneck, Bottleneck)
        return total + s.kl_weight * network.bottleneck.kl

    def pretext_pair(self, scan: LabelledScan, index: int) -> Tensor:
        """Return an input and a target for the pretext task, made without the reference image."""
        image, water = self.image_and_water(scan, index)
        given = target = self.in_view(image, water).values
        if self.settings.pretext == "window":
            given = image / water
            if not self.settings.windowed:
                target = window_level(1000 * (given - 1), *(scan.window_hu or _ABDOMEN_WINDOW))
        elif self.settings.pretext == "noisy-as-clean":
            rng = np.random.default_rng([self.seed, index])
            rays = self.noise_model(scan).take([index]).draw_rays(scan.sinogram[index], 1, rng)
            noise = projector(scan.geometry, self.device).fbp(rays[0])
            given = self.in_view(image + noise, water).values
        return self.tensor(np.stack([given, target]))

    def pretrain(self, network: nn.Module, scans: Sequence[LabelledScan]) -> None:
        s = self.settings
        if s.pretext != "none":
            shorter = s.model_copy(update={"steps": round(s.steps * s.pretext_length)})
            phase = SswlIdn(shorter, self.seed, self.device)
            phase._blind = s.pretext == "noise2void"
            pairs = [self.pretext_pair(scan, index) for scan in scans for index in range(len(scan))]
            phase.fit_network(network, pairs, scans)
