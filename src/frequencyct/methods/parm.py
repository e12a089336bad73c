"""PARM, as we read its abstract: its network, loss and thinning probability are not public."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import Method, State
from frequencyct.methods.shared.networks import UNet, placed
from frequencyct.methods.shared.patches import Patches
from frequencyct.methods.shared.training import RATE_SEARCH, Training, seeded, train
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan

_WRAPPED_VIEWS = 16


class ParmSettings(Training):
    steps: NonNegativeInt = 700
    batch: PositiveInt = 6
    channels: PositiveInt = 8
    """The width of the network, as the number of feature maps in its first layer."""
    depth: PositiveInt = 2
    """The number of times that the U-Net halves the resolution."""
    learning_rate: PositiveFloat = 2.4e-2
    consistency: NonNegativeFloat = 0.01
    """The weight of the consistency term in the loss."""


def thin(counts: Tensor) -> tuple[Tensor, Tensor]:
    """Assign each photon at random to one of two images, which are independent given the rate."""
    first = torch.binomial(counts, torch.full_like(counts, 0.5))
    return first, counts - first


class Allocation(nn.Module):
    """A network that maps counts to the logarithm of their rate, up to a constant.

    Counts in a sinogram span five orders of magnitude. The network works on their square root,
    whose noise is the same everywhere. Its two inputs are the root's fine detail and local mean.
    """

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.body = UNet(channels, depth, norm=False, inputs=2)
        for parameter in self.body.out.parameters():
            nn.init.zeros_(parameter)

    def forward(self, counts: Tensor) -> Tensor:
        root = 2 * (counts + 3 / 8).sqrt()
        level = F.avg_pool2d(root, 5, 1, 2, count_include_pad=False)
        seen = torch.cat([2 * ((root - level) / 4).asinh(), level.log() / 3], 1)
        return 2 * F.softplus(root + 2 * self.body(seen), beta=4).clamp(min=1e-6).log()


def allocation_loss(network: nn.Module, counts: Tensor, consistency: float) -> Tensor:
    """Return the loss of predicting, from each half of the photons, where the other half fell.

    Each prediction is a distribution over all pixels of the batch. `consistency` weights a penalty
    on the disagreement between the two predictions.
    """
    views = torch.stack(thin(counts))
    shares = network(views.flatten(0, 1)).reshape(2, -1).double().log_softmax(1)
    likelihood = (views.flip(0).flatten(1) * shares).sum()
    disagreement = ((shares[0].exp() - shares[1].exp()) * (shares[0] - shares[1])).sum()
    return (consistency * counts.sum() * disagreement - likelihood) / counts.numel()


class Parm(Method[ParmSettings]):
    """Thinned photon counts predict each other's rate (an interpretation of its abstract)."""

    name = "parm"
    label = "PARM"
    citation = (
        "Liu, Yan and Li, Matching Particle-Arrival Rates for Low-Count Image Denoising, 2026"
    )
    role = "related"
    regime = "scan"
    domain = "sinogram"
    uses_noise_model = True
    settings_class = ParmSettings
    converged = 1
    search = RATE_SEARCH
    # Only the consistency weight is the authors'.
    published = dict(channels=32, depth=4, steps=20_000, batch=4, patch=256, learning_rate=3e-4)

    def network(self) -> Allocation:
        return placed(Allocation(self.settings.channels, self.settings.depth), self.device)

    def fit_counts(self, frames: Sequence[Array], where: Sequence[np.ndarray]) -> State:
        """Fit one network to frames of integer counts, on patches centred in `where`."""
        s = self.settings
        images = [torch.tensor(frame[None], device=self.device) for frame in frames]
        patches = Patches(images, where, s.patch, 1)
        with seeded(self.seed):
            network = self.network()
            return train(
                network,
                lambda _: [allocation_loss(network, patches.draw(s.batch), s.consistency)],
                s,
                self.checkpoint,
            )

    @torch.no_grad()
    def rate(self, state: State, counts: Array, wrap: int = 0) -> Array:
        """Return a frame's photon rates: its total count, shared out as the network predicts."""
        with seeded(self.seed):
            network = self.network()
            network.load_state_dict(state)
            padded = torch.tensor(
                np.pad(counts, ((wrap, wrap), (0, 0)), "wrap"), device=self.device
            )
            logits = network(padded[None, None])[0, 0, wrap : wrap + len(counts)].double()
        shares = logits.flatten().softmax(0).view(counts.shape).numpy(force=True)
        return (counts.sum(dtype=np.float64) * shares).astype(np.float32)

    def _counts(self, scan: Scan) -> Array:
        """Return the counts plus the electronic noise's variance, a sum that is nearly Poisson."""
        model = self.noise_model(scan)
        return np.round(model.counts(scan.sinogram) + model.electronic_variance).astype(np.float32)

    def fit(self, scans: Sequence[Scan]) -> State:
        frames = [frame for scan in scans for frame in self._counts(scan)]
        where = [y > 0.1 * np.quantile(y[::4, ::4], 0.99) for scan in scans for y in scan.sinogram]
        return self.fit_counts(frames, where)

    def apply(self, state: State, scan: Scan) -> Array:
        model, wrap = self.noise_model(scan), _WRAPPED_VIEWS * scan.geometry.full_turn
        rates = np.stack([self.rate(state, frame, wrap) for frame in self._counts(scan)])
        return model.line_integrals(rates - model.electronic_variance)
