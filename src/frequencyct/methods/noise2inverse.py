from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.networks import MixedScaleDense, UNet
from frequencyct.methods.shared.training import ADAM_BETAS
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import Scan


class Noise2InverseSettings(NetworkSettings):
    domain: Literal["image"] = "image"
    splits: int = Field(4, ge=2)
    """The number of interleaved sets that the views are split into."""
    network: Literal["unet", "msd"] = "unet"
    """A U-Net, or the authors' mixed-scale dense network."""
    depth: PositiveInt = 2
    """The number of the U-Net's halvings, or of the mixed-scale dense network's layers."""
    steps: NonNegativeInt = 600
    learning_rate: PositiveFloat = 6e-3


def split_reconstructions(sinogram: Array, geometry: Geometry, splits: int, device: str) -> Array:
    """Return the FBP of each interleaved subset of views. Their mean is the FBP of all views."""
    member = np.arange(geometry.views) % splits == np.arange(splits)[:, None]
    return projector(geometry, device).fbp(sinogram * member[..., None] * splits)


class Noise2Inverse(NetworkMethod[Noise2InverseSettings]):
    """The FBP of most of the views predicts the FBP of the rest."""

    name = "noise2inverse"
    label = "Noise2Inverse"
    citation = "Hendriksen, Pelt and Batenburg, IEEE TCI 6:1320–1335, 2020"
    regime = "scan"
    settings_class = Noise2InverseSettings
    converged = 2
    search = (
        *({"splits": 4, "learning_rate": rate} for rate in (3e-3, 6e-3, 1.2e-2, 2.4e-2)),
        *({"splits": splits, "learning_rate": 6e-3} for splits in (2, 8, 16)),
    )
    # The steps amount to 25 passes over 512 slices × 4 splits, in batches of 16.
    published = dict(
        scaling="range",
        residual=False,
        network="msd",
        depth=100,
        splits=4,
        steps=3200,
        batch=16,
        batch_at_once=2,
        patch=512,
        learning_rate=1e-3,
        schedule="halving",
        betas=ADAM_BETAS,
    )

    def body(self) -> nn.Module:
        s = self.settings
        return MixedScaleDense(s.depth) if s.network == "msd" else UNet(s.channels, s.depth, False)

    def _parts(self, scan: Scan, index: int) -> Array:
        _, offset, scale = self.scaled(scan, index)
        splits, sinogram = self.settings.splits, scan.sinogram[index]
        return (
            split_reconstructions(sinogram, scan.geometry, splits, self.device) - offset
        ) / scale

    def layers(self, scan: Scan, index: int) -> Tensor:
        return self.tensor(self._parts(scan, index))

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        count, splits = batch.shape[:2]
        each = torch.arange(count, device=batch.device)
        held_out = batch[each, torch.randint(splits, (count,), device=batch.device), None]
        others = (batch.sum(1, keepdim=True) - held_out) / (splits - 1)
        return F.mse_loss(network(others), held_out)

    def restore(self, network: nn.Module, scan: Scan, index: int) -> Array:
        _, offset, scale = self.scaled(scan, index)
        parts = self._parts(scan, index)
        inputs = (parts.sum(0) - parts) / (len(parts) - 1)
        predictions = np.stack([self.predict_whole(network, x, scan) for x in inputs])
        return offset + scale * predictions.mean(0)
