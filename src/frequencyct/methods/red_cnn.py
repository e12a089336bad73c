from pydantic import NonNegativeInt, PositiveFloat
from torch import nn

from frequencyct.methods.shared.supervised import (
    RedCnnNetwork,
    SupervisedMethod,
    SupervisedSettings,
)
from frequencyct.methods.shared.training import ADAM_BETAS, RATE_SEARCH


class RedCnnSettings(SupervisedSettings):
    steps: NonNegativeInt = 4000
    learning_rate: PositiveFloat = 3e-3


class RedCnn(SupervisedMethod[RedCnnSettings]):
    """A residual encoder-decoder, trained on other patients' low- and full-dose pairs."""

    name = "red-cnn"
    label = "RED-CNN (supervised)"
    citation = "Chen et al., IEEE TMI 36(12):2524–2535, 2017"
    settings_class = RedCnnSettings
    converged = 4
    search = RATE_SEARCH
    # Eulig et al., doi:10.1002/mp.17379, tuned these settings. They also drop the last ReLU.
    published = dict(
        channels=96,
        steps=93_000,
        batch=73,
        patch=128,
        learning_rate=9.6e-5,
        schedule="halving",
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        return RedCnnNetwork(self.settings.channels)
