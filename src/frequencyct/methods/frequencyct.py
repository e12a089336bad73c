"""FrequencyCT, as we read its abstract, algorithm box and figures. docs/methods.md says which
steps are the authors' and which values are ours."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods import spectrum
from frequencyct.methods.base import Method, State
from frequencyct.methods.networks import placed
from frequencyct.methods.training import Patches, Training, seeded, train
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan

Bank = Literal["mask", "noise"]
_STRIP_VIEWS = 48  # Inference goes strip by strip, so that the activations stay in cache.


class FrequencyCtSettings(Training):
    anchor_level: PositiveFloat = 1.4
    """The anchor ends where the spectrum's power falls to this multiple of the noise floor."""
    anchor_scale: NonNegativeFloat = 1.0
    """Multiplies that radius. Zero leaves no anchor."""
    anchor_jitter: float = Field(0.1, ge=0, le=1)
    """Each sample's radius varies by up to this fraction."""
    samples: PositiveInt = 4
    """n, the size of each bank."""
    mask_density: float = Field(0.5, ge=0, le=1)
    modulation: float = Field(0.5, ge=0, le=1)
    """The noise bank multiplies amplitudes by one, give or take up to this."""
    keep_phase: bool = True
    input_bank: Bank = "mask"
    target_bank: Bank = "noise"
    perturbation: Literal["fourier", "additive"] = "fourier"
    """`additive` is a control with no Fourier step: white noise of each bank's variance."""
    clamp: PositiveFloat | None = 0.2
    """T, as a fraction of the median line integral through the object. None is no truncation."""
    layers: int = Field(4, ge=2)
    channels: PositiveInt = 16
    bias: bool = False
    zero_mean: bool = True
    linear: bool = False
    steps: NonNegativeInt = 400
    batch: PositiveInt = 6
    learning_rate: PositiveFloat = 6e-3


class Network(nn.Module):
    """Unpadded 3×3 layers whose output corrects the input.

    It learns on [0, T] and must work far above T. Without biases it commutes with scaling, and
    with first-layer kernels of zero mean it commutes with adding a constant.
    """

    def __init__(self, settings: FrequencyCtSettings) -> None:
        super().__init__()
        self.settings = settings
        widths = [1] + [settings.channels] * (settings.layers - 1) + [1]
        layers = [nn.Conv2d(a, b, 3, bias=settings.bias) for a, b in pairwise(widths)]
        for layer in layers[:-1]:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
        for parameter in layers[-1].parameters():
            nn.init.zeros_(parameter)
        self.first, self.rest = layers[0], nn.ModuleList(layers[1:])

    def crop(self, x: Tensor) -> Tensor:
        margin = self.settings.layers
        return x[..., margin:-margin, margin:-margin]

    def forward(self, x: Tensor) -> Tensor:
        kernels = self.first.weight
        if self.settings.zero_mean:
            kernels = kernels - kernels.mean((2, 3), keepdim=True)
        h = F.conv2d(x, kernels, self.first.bias).contiguous(memory_format=torch.channels_last)
        for layer in self.rest:
            h = layer(h if self.settings.linear else h.relu_())
        return self.crop(x) + h


class Banks(NamedTuple):
    """One sinogram's pseudo-samples (sample, view, channel), before truncation."""

    inputs: Tensor
    targets: Tensor
    anchor: float
    clamp: float | None


class FrequencyCt(Method[FrequencyCtSettings]):
    """Trains on truncated pairs made by perturbing the sinogram's spectrum outside an anchor."""

    name = "frequencyct"
    label = "FrequencyCT"
    citation = "Wei, Shi, Chen and Liu, arXiv:2605.10583"
    role = "subject"
    domain = "sinogram"
    settings_class = FrequencyCtSettings
    search = (
        {"anchor_level": 1.25, "clamp": 0.2},
        {"anchor_level": 1.4, "clamp": 0.2},
        {"anchor_level": 1.7, "clamp": 0.2},
        {"anchor_level": 1.4, "clamp": 0.13},
        {"anchor_level": 1.4, "clamp": 0.3},
    )
    # The authors' budget is unknown. This one is ours: long enough for the fit to level off.
    published = dict(steps=2000, batch=16, patch=48, learning_rate=3e-3)

    def banks(self, scan: Scan) -> Banks:
        """Of the scan's first slice."""
        s, sinogram = self.settings, scan.sinogram[0]
        floor = spectrum.noise_floor(sinogram)
        anchor = s.anchor_scale * spectrum.crossing_radius(sinogram, s.anchor_level * floor)
        y = torch.tensor(sinogram, device=self.device)
        coefficients = torch.fft.rfft2(y)
        radius = torch.from_numpy(spectrum.frequency_radius(sinogram.shape)).to(self.device)
        rng = np.random.default_rng(self.seed)

        def uniform() -> Tensor:
            return torch.from_numpy(rng.random(radius.shape, np.float32)).to(self.device)

        def sample(bank: Bank) -> Tensor:
            u = uniform()
            gain = (
                (u < s.mask_density).float() if bank == "mask" else 1 + s.modulation * (2 * u - 1)
            )
            if s.perturbation == "additive":
                white = torch.from_numpy(rng.standard_normal(y.shape, np.float32)).to(self.device)
                return y + white * gain.std() * floor**0.5
            if not s.keep_phase:
                gain = torch.polar(gain, 2 * torch.pi * uniform())
            kept = radius < anchor * (1 + s.anchor_jitter * rng.uniform(-1, 1))
            return torch.fft.irfft2(coefficients * gain.masked_fill_(kept, 1), y.shape)

        inputs, targets = (
            torch.stack([sample(bank) for _ in range(s.samples)])
            for bank in (s.input_bank, s.target_bank)
        )
        clamp = s.clamp and s.clamp * spectrum.typical_thickness(sinogram)
        return Banks(inputs, targets, anchor, clamp)

    def network(self) -> Network:
        return placed(Network(self.settings), self.device)

    def fit(self, scans: Sequence[Scan]) -> State:
        s, y = self.settings, scans[0].sinogram[0]
        inputs, targets, _, clamp = self.banks(scans[0])
        samples = torch.cat([inputs, targets])
        if clamp:
            samples.clamp_(0, clamp)
        # A patch of air, or one that is all truncated, teaches nothing.
        informative = (y > 0.01 * spectrum.typical_thickness(y)) & (y < (clamp or np.inf))
        patches = Patches([samples], s, np.random.default_rng(self.seed + 1), [informative])
        # A loss near one keeps Adam's epsilon out of the way.
        unit = F.mse_loss(samples[0], samples[-1]).clamp(min=1e-20)
        each = torch.arange(s.batch)

        def loss(_: float) -> Tensor:
            batch = patches.draw()
            source, target = torch.randint(s.samples, (2, s.batch))
            output = network(batch[each, source, None])
            return F.mse_loss(output, network.crop(batch[each, s.samples + target, None])) / unit

        with seeded(self.seed):
            network = self.network()
            return train(network, loss, s)

    @torch.no_grad()
    def apply(self, state: State, scan: Scan) -> Array:
        with seeded(self.seed):
            network = self.network()
        network.load_state_dict(state)
        m = self.settings.layers
        y = torch.tensor(scan.sinogram, device=self.device)[:, None]
        y = F.pad(y, (0, 0, m, m), "circular" if scan.geometry.full_turn else "replicate")
        y = F.pad(y, (m, m, 0, 0), "replicate")
        starts = range(0, scan.geometry.views, _STRIP_VIEWS)
        strips = [network(y[:, :, start : start + _STRIP_VIEWS + 2 * m]) for start in starts]
        return torch.cat(strips, 2)[:, 0].numpy(force=True)
