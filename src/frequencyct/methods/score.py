"""SCoRe, as we read its abstract and slides. It was made for a generator's own samples; using it
on a measured image is our extension. It is generative, and can invent anatomy."""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import State
from frequencyct.methods.network_method import NetworkMethod, NetworkSettings, Scaled
from frequencyct.methods.shared.networks import placed
from frequencyct.methods.shared.rings import ring_means
from frequencyct.methods.shared.training import ADAM_BETAS
from frequencyct.scan import InputError, Scan

_TILES_AT_ONCE = 32


class ScoreSettings(NetworkSettings):
    domain: Literal["image"] = "image"
    steps: NonNegativeInt = 900
    """The number of training steps. With zero, the method applies only its low-pass cut-off."""
    batch: PositiveInt = 6
    channels: int = Field(16, ge=8, multiple_of=8)
    depth: PositiveInt = 1
    """The number of times that the U-Net halves the resolution."""
    learning_rate: PositiveFloat = 3e-3
    cutoff: PositiveFloat = 0.55
    """The cut-off frequency, as a fraction of the Nyquist frequency."""
    reverse_steps: PositiveInt = 1
    """The number of reverse diffusion steps. One step gives the model's mean. More steps give a
    sample, which includes the noise that the model learnt."""
    samples: PositiveInt = 2
    """The number of pairs of regenerations to average. The two in a pair use opposite noise."""
    pipeline: str | None = None
    """A pretrained DDPM, such as google/ddpm-cifar10-32, to use instead of training one."""


def _radius(x: Tensor) -> Tensor:
    rows, columns = (torch.fft.fftfreq(side, 0.5, device=x.device) for side in x.shape[-2:])
    return torch.hypot(rows[:, None], columns)


def cut_off(x: Tensor, cutoff: float) -> Tensor:
    return torch.fft.ifft2(torch.fft.fft2(x) * (_radius(x) <= cutoff)).real


def rapsd(x: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return the radially averaged power spectral density, as radii and the mean power at each.

    The radii run up to the Nyquist frequency. White noise of unit variance has a power of one.
    """
    rings = min(x.shape[-2:]) // 2
    power = torch.fft.fft2(x, norm="ortho").abs().square().reshape(-1, *x.shape[-2:]).mean(0)
    means = ring_means(power, (_radius(x) * rings).round().int(), rings + 1)
    return np.arange(1, rings + 1) / rings, means[1:]


def start_time(x: Tensor, cutoff: float, signal_shares: Tensor) -> int:
    """Return the time at which the diffusion's noise is as strong as the signal at the cut-off."""
    power = float(np.interp(cutoff, *rapsd(x)))
    return int((signal_shares - 1 / (1 + power)).abs().argmin())


class Score(NetworkMethod[ScoreSettings]):
    """Generative, so it can invent anatomy: regenerates high frequencies (an interpretation)."""

    name = "score"
    label = "SCoRe (generative)"
    citation = "Matsuzaki, Uchida and Takezaki, IJCNN 2026; arXiv:2604.09436"
    role = "related"
    regime = "dataset"
    settings_class = ScoreSettings
    # The steps and the batch are those of the authors' CIFAR-10 model. The rest is usual for DDPM.
    published = dict(
        scaling="range",
        channels=128,
        depth=3,
        steps=800_000,
        batch=128,
        learning_rate=2e-4,
        schedule="halving",
        betas=ADAM_BETAS,
        reverse_steps=1000,
        samples=1,
    )

    @classmethod
    def unavailable(cls) -> str | None:
        return None if find_spec("diffusers") else "it needs a package: pip install diffusers"

    @cached_property
    def _pretrained(self) -> Any:
        from diffusers import DDPMPipeline

        try:
            return DDPMPipeline.from_pretrained(str(self.settings.pipeline))
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot load the pipeline {self.settings.pipeline}: {error}"
            ) from None

    @cached_property
    def scheduler(self) -> Any:
        from diffusers import DDPMScheduler

        if self.settings.pipeline:
            return self._pretrained.scheduler
        return DDPMScheduler(clip_sample=False, prediction_type="v_prediction")

    def body(self) -> Any:
        from diffusers import UNet2DModel

        s = self.settings
        if s.pipeline:
            return self._pretrained.unet
        return UNet2DModel(
            sample_size=s.patch,
            in_channels=1,
            out_channels=1,
            block_out_channels=(s.channels, *[2 * s.channels] * s.depth),
            down_block_types=("DownBlock2D",) * (s.depth + 1),
            up_block_types=("UpBlock2D",) * (s.depth + 1),
            layers_per_block=1,
            add_attention=False,
            norm_num_groups=4,
        )

    def network(self) -> nn.Module:
        return placed(self.body(), self.device)

    def scaled(self, scan: Scan, index: int) -> Scaled:
        """Return the scaled slice. Range scaling maps it to [-1, 1], as diffusion models expect."""
        if self.settings.scaling == "detail" and not self.settings.pipeline:
            return super().scaled(scan, index)
        values, offset, scale = Scaled.of(
            scan.take([index]).reconstruction(self.device)[0], "range"
        )
        return Scaled(2 * values - 1, offset + scale / 2, scale / 2)

    def fit(self, scans: Sequence[Scan]) -> State:
        return self.network().state_dict() if self.settings.pipeline else super().fit(scans)

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        noise = torch.randn_like(batch)
        times = torch.randint(len(self.scheduler), (len(batch),), device=batch.device)
        output = network(self.scheduler.add_noise(batch, noise, times), times).sample
        return F.mse_loss(output, self.scheduler.get_velocity(batch, noise, times))

    def reverse(self, network: Any, x: Tensor, start: int, steps: int) -> Tensor:
        """Run the reverse diffusion process from the time `start`."""
        times = np.unique(np.linspace(0, start, steps + 1)[1:].round().astype(int))[::-1].tolist()
        self.scheduler.set_timesteps(timesteps=times)
        for time in times:
            output = torch.cat([network(part, time).sample for part in x.split(_TILES_AT_ONCE)])
            x = self.scheduler.step(output, time, x).prev_sample
        return x

    def regenerate(
        self, network: Any, low: Tensor, start: int, steps: int, mirrored: bool = False
    ) -> Tensor:
        """Apply SDEdit: bury what is above the cut-off in noise, and let the model remove it.

        `mirrored` averages two runs with opposite noise, whose traces then mostly cancel.
        """
        low = low.expand(-1, network.config.in_channels, -1, -1)
        noise, time = torch.randn_like(low), torch.tensor([start])
        starts = (
            self.scheduler.add_noise(low, sign * noise, time) for sign in (1, -1)[: 1 + mirrored]
        )
        runs = [self.reverse(network, x, start, steps) for x in starts]
        return torch.stack(runs).mean((0, 2))[:, None]

    def predict(self, network: Any, noisy: Tensor) -> Tensor:
        """Regenerate the image in tiles of the model's training size, shifted for each sample."""
        s, side = self.settings, network.config.sample_size
        low = cut_off(noisy, s.cutoff)
        if not (s.steps or s.pipeline):
            return low
        start = start_time(noisy, s.cutoff, self.scheduler.alphas_cumprod)
        (rows, columns), total = noisy.shape[2:], torch.zeros_like(noisy)
        for sample in range(s.samples):
            shift = sample * side // s.samples
            padded = F.pad(
                low, (shift, -(columns + shift) % side, shift, -(rows + shift) % side), "replicate"
            )
            tiles = F.unfold(padded, side, stride=side)[0].T.reshape(-1, 1, side, side)
            made = (
                self.regenerate(network, tiles, start, s.reverse_steps, mirrored=True)
                .flatten(1)
                .T[None]
            )
            whole = F.fold(made, padded.shape[2:], side, stride=side)
            total += whole[..., shift : shift + rows, shift : shift + columns]
        return total / s.samples
