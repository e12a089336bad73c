import numpy as np
import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.networks import Noise2NoiseUNet
from frequencyct.methods.shared.training import ADAM_BETAS
from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import Scan


class Noisier2NoiseSettings(NetworkSettings):
    steps: NonNegativeInt = 1400
    learning_rate: PositiveFloat = 1.5e-3
    channels: PositiveInt = 8
    depth: PositiveInt = 2
    """The number of times that the U-Net halves the resolution."""
    alpha: PositiveFloat = 1.0
    """The noise that is added to a training input, as a multiple of the input's own noise."""
    draws: PositiveInt = 4
    """The number of noise fields kept per slice. Every patch gets a new random mixture of them."""
    noisier_inference: bool = False
    """Whether noise is added at inference too. If not, the network is given the scan as it is,
    which is a variant that the authors describe."""


class Noisier2Noise(NetworkMethod[Noisier2NoiseSettings]):
    """Learns to remove noise that was added, then extrapolates to the noise that was there."""

    name = "noisier2noise"
    label = "Noisier2Noise"
    citation = "Moran, Schmidt, Zhong and Coady, CVPR 2020, 12064–12072"
    role = "baseline"
    regime = "dataset"
    uses_noise_model = True
    settings_class = Noisier2NoiseSettings
    converged = 16
    search = (
        *({"learning_rate": rate, "alpha": 1.0} for rate in (1.5e-3, 3e-3, 6e-3, 1.2e-2)),
        *({"learning_rate": 3e-3, "alpha": alpha} for alpha in (0.6, 1.5)),
        {"learning_rate": 3e-3, "alpha": 0.6, "noisier_inference": True},
        {"learning_rate": 7.5e-4, "alpha": 1.0},
        *({"learning_rate": 3e-3, "alpha": alpha} for alpha in (0.35, 0.2)),
    )
    # The batch and the rates are the authors'. Their widths, patches and steps are unknown.
    published = dict(
        scaling="range",
        residual=False,
        channels=48,
        depth=5,
        steps=150_000,
        batch=32,
        patch=128,
        learning_rate=1e-3,
        schedule="halving",
        halvings=(0.9, 0.9, 0.9),
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        return Noise2NoiseUNet(self.settings.channels, self.settings.depth, 0.1, "nearest")

    def _noise(self, scan: Scan, index: int, count: int) -> Array:
        rng = np.random.default_rng([self.seed, scan.numbers[index] % 2**32])
        rays = self.noise_model(scan).take([index]).draw_rays(scan.sinogram[index], count, rng)
        return (
            rays if self.domain == "sinogram" else projector(scan.geometry, self.device).fbp(rays)
        )

    def layers(self, scan: Scan, index: int) -> Tensor:
        scaled = self.scaled(scan, index)
        noise = self._noise(scan, index, self.settings.draws) / scaled.scale
        return self.tensor(np.concatenate([scaled.values[None], noise]))

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        noisy, fields = batch[:, :1], batch[:, 1:]
        mixture = F.normalize(torch.randn(*fields.shape[:2], 1, 1, device=batch.device))
        added = self.settings.alpha * (fields * mixture).sum(1, keepdim=True)
        return F.mse_loss(network(noisy + added), noisy)

    def predict(self, network: nn.Module, noisy: Tensor) -> Tensor:
        ratio = self.settings.alpha**2
        return ((1 + ratio) * network(noisy) - noisy) / ratio

    def restore(self, network: nn.Module, scan: Scan, index: int) -> Array:
        values, offset, scale = self.scaled(scan, index)
        if self.settings.noisier_inference:
            values = values + self.settings.alpha * self._noise(scan, index, 1)[0] / scale
        return offset + scale * self.predict_whole(network, values, scan)
