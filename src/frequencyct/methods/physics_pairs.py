"""Physics-driven pair generation, as we read its abstract. Its networks and schedule are ours."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from scipy.ndimage import gaussian_filter
from scipy.special import gammaln
from torch import Tensor, nn

from frequencyct.methods.base import State
from frequencyct.methods.network_method import NetworkMethod, NetworkSettings
from frequencyct.methods.shared.networks import UNet
from frequencyct.methods.shared.training import RATE_SEARCH, seeded
from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import Scan

_EXACT_BELOW = 200
"""Above this many photons, the posterior of the photon count is effectively Gaussian."""


class PhysicsPairsSettings(NetworkSettings):
    domain: Literal["image"] = "image"
    steps: NonNegativeInt = 600
    """The total number of training steps, which is divided among the rounds."""
    rounds: PositiveInt = 2
    """The number of rounds. Each makes its pairs from the result of the one before."""
    pairs: PositiveInt = 2
    """The number of training pairs that are drawn in each round."""
    depth: PositiveInt = 2
    """The number of times that the U-Net halves the resolution."""
    learning_rate: PositiveFloat = 6e-3


def infer_photons(
    reading: np.ndarray, prior: np.ndarray, variance: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw photon counts k from the posterior Poisson(k; prior) · Normal(reading - k; 0,
    variance)."""
    gain = prior / (prior + variance)
    spread = np.sqrt(gain * variance) * rng.standard_normal(reading.shape)
    photons = np.round(prior + gain * (reading - prior) + spread).clip(min=0)
    few = prior < _EXACT_BELOW
    if variance > 0 and few.any():
        offsets = np.unique(np.round(np.linspace(-5, 5, 41) * np.sqrt(variance)))
        k = np.round(reading[few])[:, None] + offsets
        weight = k * np.log(prior[few])[:, None] - gammaln(k.clip(min=0) + 1)
        weight = np.where(
            k < 0, -np.inf, weight - (reading[few][:, None] - k) ** 2 / (2 * variance)
        )
        photons[few] = k[np.arange(len(k)), np.argmax(weight + rng.gumbel(size=k.shape), 1)]
    return photons.clip(min=0).astype(np.int64)


def branches(
    reading: np.ndarray, prior: np.ndarray, variance: float, rng: np.random.Generator
) -> np.ndarray:
    """Return two readings whose mean is this one.

    Their noise is uncorrelated, and each has twice the variance of the original reading.
    """
    photons = infer_photons(reading, prior, variance, rng)
    split = (
        2 * rng.binomial(photons, 0.5) - photons + rng.normal(0, np.sqrt(variance), reading.shape)
    )
    return np.stack([reading + split, reading - split])


def rescaled(pair: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Shrink a pair towards the prior until it has the measurement's own noise level.

    In exchange, the pair takes on 29% of the prior's error.
    """
    return prior + (pair - prior) / np.sqrt(2)


class PhysicsPairs(NetworkMethod[PhysicsPairsSettings]):
    """Splits each reading's photons and electronic noise into a pair (an interpretation)."""

    name = "physics-pairs"
    label = "Physics pairs"
    citation = "Han, Wang, Fang, Wu and Liu, arXiv:2609.02654"
    role = "related"
    uses_noise_model = True
    settings_class = PhysicsPairsSettings
    converged = 4
    search = RATE_SEARCH
    # None of the authors' settings are known.
    published = dict(
        channels=48, depth=3, steps=12_000, rounds=4, pairs=8, patch=64, learning_rate=1e-3
    )

    def body(self) -> nn.Module:
        return UNet(self.settings.channels, self.settings.depth, norm=False)

    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        """Return the loss of predicting one branch of a pair from the other.

        The layers hold the first branch of every pair, followed by the second branch of every pair.
        """
        half = batch.shape[1] // 2
        each = torch.arange(len(batch), device=batch.device)
        which = (each + round(progress * self.settings.steps)) % (2 * half)
        return F.mse_loss(network(batch[each, which, None]), batch[each, which - half, None])

    def fit(self, scans: Sequence[Scan]) -> State:
        s, scan = self.settings, scans[0]
        model, physics = self.noise_model(scan), projector(scan.geometry, self.device)
        reading = model.counts(scan.sinogram[0])
        electronic = float(model.electronic_variance)
        prior, rng = gaussian_filter(reading, 1.0), np.random.default_rng(self.seed)
        _, offset, scale = self.scaled(scan, 0)
        one_round = type(self)(
            s.model_copy(update={"steps": s.steps // s.rounds}), self.seed, self.device
        )
        with seeded(self.seed):
            network = self.network()
            for done in range(1, s.rounds + 1):
                pairs = [
                    rescaled(branches(reading, prior, electronic, rng), prior)
                    for _ in range(s.pairs)
                ]
                counts = np.stack(pairs, 1).reshape(-1, *reading.shape)
                images = physics.fbp(model.line_integrals(counts))
                state = one_round.fit_network(
                    network, [self.tensor((images - offset) / scale)], scans
                )
                if done < s.rounds:
                    prior = model.counts(self._reprojected(state, scan))
        return state

    def _reprojected(self, state: State, scan: Scan) -> Array:
        """Return the denoised image's sinogram, with the coarse detail that FBP loses put back."""
        image = self.apply(state, scan)[0]
        sinogram = projector(scan.geometry, self.device).forward(image)
        return sinogram + gaussian_filter(scan.sinogram[0] - sinogram, 4.0)
