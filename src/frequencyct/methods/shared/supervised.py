"""The base of the supervised methods, which train on other patients' pairs or reuse weights."""

from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import State
from frequencyct.methods.network_method import NetworkMethod, NetworkSettings, Scaled
from frequencyct.methods.shared.networks import placed
from frequencyct.methods.shared.training import seeded
from frequencyct.physics.geometry import Array
from frequencyct.physics.units import SOFT_WINDOW, to_attenuation
from frequencyct.scan import InputError, LabelledScan, Scan


class SupervisedSettings(NetworkSettings):
    domain: Literal["image"] = "image"
    batch: PositiveInt = 4
    patch: PositiveInt = 44
    labelled: PositiveInt | None = None
    """The number of slices whose reference images training may use. By default it uses all."""
    windowed: bool = False
    """Whether to train on images clipped to the soft-tissue window, as SSWL-IDN's authors do. The
    result then shows only that window."""
    weights: Path | None = None
    """A model that a study trained with these settings, to use instead of training."""


class RedCnnNetwork(nn.Module):
    """The RED-CNN network: five unpadded 5×5 layers, five transposed ones and three shortcuts."""

    def __init__(self, channels: int, bottleneck: nn.Module | None = None) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(nn.Conv2d(channels if i else 1, channels, 5) for i in range(5))
        self.bottleneck = bottleneck or nn.Identity()
        self.decoder = nn.ModuleList(
            nn.ConvTranspose2d(channels, channels if i < 4 else 1, 5) for i in range(5)
        )
        for parameter in self.decoder[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        # Subtracting water centres the input, so the first layer's bias need not learn to do so.
        h, shortcuts = 4 * (x - 1), {4: x}
        for index, layer in enumerate(self.encoder):
            h = F.relu(layer(h))
            if index % 2:
                shortcuts[3 - index] = h
        h = self.bottleneck(h)
        for index, layer in enumerate(self.decoder):
            h = layer(h) + shortcuts.get(index, 0)
            h = F.relu(h) if index < 4 else h
        return h


class SupervisedMethod[U: SupervisedSettings](NetworkMethod[U]):
    """Works on attenuation in units of water's, and its networks have their own shortcuts."""

    role = "related"
    regime = "supervised"

    def network(self) -> nn.Module:
        return placed(self.body(), self.device)

    def image_and_water(self, scan: Scan, index: int) -> tuple[Array, float]:
        image = scan.take([index]).reconstruction(self.device)[0]
        return image, scan.water(image)

    def scaled(self, scan: Scan, index: int) -> Scaled:
        return self.in_view(*self.image_and_water(scan, index))

    def in_view(self, image: Array, water: float) -> Scaled:
        """Scale an image. A window is stretched over [0.5, 1.5], so that it is centred on one."""
        if not self.settings.windowed:
            return Scaled(image / water, 0.0, water)
        low, high = map(float, to_attenuation(np.array(SOFT_WINDOW), water))
        offset = low - (high - low) / 2
        return Scaled((image.clip(low, high) - offset) / (high - low), offset, high - low)

    def layers(self, scan: Scan, index: int) -> Tensor:
        assert isinstance(scan, LabelledScan)
        image, water = self.image_and_water(scan, index)
        pair = (self.in_view(x, water).values for x in (image, scan.reference[index]))
        return self.tensor(np.stack([*pair]))

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        noisy, reference = batch.split(1, 1)
        return F.mse_loss(network(noisy), reference)

    def pretrain(self, network: nn.Module, scans: Sequence[LabelledScan]) -> None:
        """Train the network before it sees any reference image. By default, do nothing."""

    def fit(self, scans: Sequence[Scan]) -> State:
        if self.settings.weights:
            return self._saved(self.settings.weights)
        labelled = [scan for scan in scans if isinstance(scan, LabelledScan)]
        if not labelled:
            raise InputError(
                f"{self.name} is supervised: train it in a study, then name that study's model "
                "file with --set weights=FILE"
            )
        # Take one slice of each scan in turn, so that a few labels still cover several patients.
        places = sorted(
            (index, which) for which, scan in enumerate(labelled) for index in range(len(scan))
        )
        chosen = [
            labelled[which].take([index]) for index, which in places[: self.settings.labelled]
        ]
        with seeded(self.seed):
            network = self.network()
            self.pretrain(network, labelled)
            return self.fit_network(network, [self.layers(scan, 0) for scan in chosen], chosen)

    def _saved(self, path: Path) -> State:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)["state"]
            with seeded(self.seed):
                self.network().load_state_dict(state)
        except (OSError, EOFError, LookupError, TypeError, RuntimeError, UnpicklingError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{path}: not a model of {self.name} with these settings: {cause}"
            ) from None
        return state
