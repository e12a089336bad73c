from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.blind_spots import hide, masked_error
from frequencyct.methods.shared.networks import UNet
from frequencyct.methods.shared.training import ADAM_BETAS, RATE_SEARCH


class Noise2VoidSettings(NetworkSettings):
    steps: NonNegativeInt = 1800
    learning_rate: PositiveFloat = 1.5e-3
    channels: PositiveInt = 8
    depth: PositiveInt = 2
    """The number of times that the U-Net halves the resolution."""
    masked: float = Field(0.05, gt=0, le=1)
    """The fraction of pixels that are hidden. The loss is computed on those pixels alone."""


class Noise2Void(NetworkMethod[Noise2VoidSettings]):
    """Predicts hidden pixels from their surroundings."""

    name = "noise2void"
    label = "Noise2Void"
    citation = "Krull, Buchholz and Jug, CVPR 2019, 2129–2137"
    regime = "dataset"
    settings_class = Noise2VoidSettings
    converged = 16
    search = RATE_SEARCH
    # The authors halve the rate when validation stalls; here it halves at fixed times.
    published = dict(
        scaling="range",
        channels=96,
        masked=0.00198,
        steps=80_000,
        batch=128,
        patch=64,
        learning_rate=4e-4,
        schedule="halving",
        halvings=(0.4, 0.6, 0.8),
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        return UNet(self.settings.channels, self.settings.depth, norm=True)

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        hidden, mask = hide(batch, self.settings.masked)
        return masked_error(network(hidden), batch, mask)
