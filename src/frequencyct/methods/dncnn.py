from pydantic import Field, NonNegativeInt, PositiveInt
from torch import nn

from frequencyct.methods.shared.networks import Residual
from frequencyct.methods.shared.supervised import SupervisedMethod, SupervisedSettings
from frequencyct.methods.shared.training import ADAM_BETAS


class DnCnnSettings(SupervisedSettings):
    steps: NonNegativeInt = 2500
    channels: PositiveInt = 24
    layers: int = Field(8, ge=2)
    """The number of convolutions in the network."""
    patch: PositiveInt = 40


class DnCnn(SupervisedMethod[DnCnnSettings]):
    """A plain network that predicts the noise, trained on other patients' pairs."""

    name = "dncnn"
    label = "DnCNN (supervised)"
    citation = "Zhang et al., IEEE TIP 26(7), 2017"
    settings_class = DnCnnSettings
    # The network is the authors', and the schedule is ours.
    published = dict(
        channels=64,
        layers=17,
        steps=80_000,
        batch=128,
        learning_rate=1e-3,
        schedule="halving",
        halvings=(0.4, 0.6, 0.8),
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        width = self.settings.channels
        layers: list[nn.Module] = [nn.Conv2d(1, width, 3, padding=1), nn.ReLU()]
        for _ in range(self.settings.layers - 2):
            layers += [
                nn.Conv2d(width, width, 3, padding=1, bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(),
            ]
        return Residual(nn.Sequential(*layers, nn.Conv2d(width, 1, 3, padding=1)))
