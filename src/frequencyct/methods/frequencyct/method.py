"""FrequencyCT, as we read its abstract, algorithm box and figures. docs/methods.md says which
steps are the authors' and which values are ours."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import Method, State
from frequencyct.methods.frequencyct import spectrum
from frequencyct.methods.shared.networks import placed
from frequencyct.methods.shared.training import Training, seeded, train
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError, Scan

Bank = Literal["mask", "noise"]
_STRIP_VIEWS = 48  # On the CPU, inference goes in strips whose activations stay in cache.
_MOST_AT_ONCE = 128
_REPROJECTED_SHARE = 1 / 3  # Chosen on low-dose images of tune and train patients.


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
    clamp: PositiveFloat | None = 0.3
    """T, as a fraction of the median line integral through the object. None is no truncation."""
    layers: int = Field(4, ge=2)
    channels: PositiveInt = 16
    bias: bool = False
    zero_mean: bool = True
    linear: bool = False
    steps: NonNegativeInt = 400
    batch: PositiveInt = 6
    learning_rate: PositiveFloat = 6e-3


class Networks(nn.Module):
    """Independent networks side by side, one a channel: unpadded 3×3 layers that correct the input.

    Each learns on [0, T] and must work far above T. Without biases it commutes with scaling, and
    with first-layer kernels of zero mean it commutes with adding a constant.
    """

    def __init__(self, settings: FrequencyCtSettings, states: Sequence[State]) -> None:
        super().__init__()
        self.settings, self.count = settings, len(states)
        joined = {name: torch.cat([state[name] for state in states]) for name in states[0]}
        self.weights = nn.ParameterDict({name: nn.Parameter(x) for name, x in joined.items()})

    @staticmethod
    def untrained(settings: FrequencyCtSettings, seed: int) -> State:
        generator = torch.Generator().manual_seed(seed)
        widths = [1] + [settings.channels] * (settings.layers - 1) + [1]
        state = {}
        for layer, (before, after) in enumerate(pairwise(widths)):
            deviation = 0 if layer == settings.layers - 1 else (9 * before) ** -0.5
            state[f"kernel{layer}"] = deviation * torch.randn(
                after, before, 3, 3, generator=generator
            )
            if settings.bias:
                state[f"bias{layer}"] = torch.zeros(after)
        return state

    def states(self) -> list[State]:
        parts = {name: x.detach().chunk(self.count) for name, x in self.weights.items()}
        return [{name: x[index] for name, x in parts.items()} for index in range(self.count)]

    def crop(self, x: Tensor) -> Tensor:
        margin = self.settings.layers
        return x[..., margin:-margin, margin:-margin]

    def forward(self, x: Tensor) -> Tensor:
        h = x
        for layer in range(self.settings.layers):
            kernel, bias = self.weights[f"kernel{layer}"], self.weights.get(f"bias{layer}")
            if layer == 0 and self.settings.zero_mean:
                kernel = kernel - kernel.mean((2, 3), keepdim=True)
            if layer > 0 and not self.settings.linear:
                h = h.relu_()
            h = F.conv2d(h, kernel, bias, groups=self.count)
            h = h.contiguous(memory_format=torch.channels_last)
        return self.crop(x) + h


class Banks(NamedTuple):
    samples: Tensor
    """(input or target, sample, view, channel), before truncation."""
    anchor: float
    """Its radius, as a fraction of Nyquist."""
    clamp: float
    """T, which is infinite where there is no truncation."""
    informative: Tensor
    """The rays worth training on: a patch of air, or one that is all truncated, teaches nothing."""


def make_banks(scan: Scan, settings: FrequencyCtSettings, generator: torch.Generator) -> Banks:
    """The pseudo-samples of a scan's first slice, on the generator's device."""
    s, y = settings, torch.tensor(scan.sinogram[0], device=generator.device)
    coefficients, radius = torch.fft.rfft2(y, norm="ortho"), spectrum.frequency_radius(y)
    floor, thickness = spectrum.noise_floor(y), spectrum.typical_thickness(y)
    if scan.origin == "image" and scan.noise:
        # Projecting an image smooths away the floor, so the image's own noise level gives it.
        floor = _REPROJECTED_SHARE * float(scan.noise.variance(scan.sinogram[0, ::8]).mean())
    anchor = s.anchor_scale * spectrum.crossing_radius(coefficients, radius, s.anchor_level * floor)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(shape, generator=generator, device=y.device)

    def sample(bank: Bank) -> Tensor:
        u = uniform(*radius.shape)
        gain = (
            u.lt_(s.mask_density) if bank == "mask" else u.sub_(0.5).mul_(2 * s.modulation).add_(1)
        )
        if s.perturbation == "additive":
            white = torch.randn(y.shape, generator=generator, device=y.device)
            return y + white * gain.std() * floor**0.5
        if not s.keep_phase:
            gain = torch.polar(gain, 2 * torch.pi * uniform(*radius.shape))
        kept = radius < anchor * (1 + s.anchor_jitter * (2 * uniform() - 1))
        return torch.fft.irfft2(coefficients * gain.masked_fill_(kept, 1), y.shape, norm="ortho")

    samples = y.new_empty(2, s.samples, *y.shape)
    for side, bank in enumerate((s.input_bank, s.target_bank)):
        for index in range(s.samples):
            samples[side, index] = sample(bank)
    clamp = torch.inf if s.clamp is None else s.clamp * thickness
    return Banks(samples, anchor, clamp, (y > 0.01 * thickness) & (y < clamp))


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

    def slices_at_once(self, scan: Scan) -> int:
        """One small network cannot fill a GPU, so take as many as half its free memory holds."""
        if self.device == "cpu":
            return 1
        s = self.settings
        banks = 2 * s.samples * scan.sinogram[0].size
        activations = 3 * s.layers * s.channels * s.batch * min(s.patch**2, scan.sinogram[0].size)
        free, _ = torch.cuda.mem_get_info(self.device)
        return min(max(free // 2 // (4 * (banks + activations)), 1), _MOST_AT_ONCE)

    def fit(self, scans: Sequence[Scan]) -> State:
        return self.fit_each(scans[:1], [self.seed])[0]

    def fit_each(self, slices: Sequence[Scan], seeds: Sequence[int]) -> list[State]:
        s, count, shape = self.settings, len(seeds), slices[0].sinogram.shape[1:]
        side = min(s.patch, *shape)
        if side <= 2 * s.layers:
            raise InputError(f"patches of {side} bins are too small for {s.layers} layers")
        samples = torch.empty(count, 2, s.samples, *shape, device=self.device)
        draws = []
        for index, seed in enumerate(seeds):
            generator = torch.Generator(self.device).manual_seed(seed)
            banks = make_banks(slices[index], s, generator)
            samples[index] = (
                banks.samples if s.clamp is None else banks.samples.clamp_(0, banks.clamp)
            )
            draws.append(_draw_patches(banks.informative, side, s, generator))
        source, target, top, left = torch.stack(draws, -1)  # Each (step, patch, slice).
        windows = samples.unfold(3, side, 1).unfold(4, side, 1)
        each = torch.arange(count, device=self.device)
        # A loss near one keeps Adam's epsilon out of the way.
        unit = (samples[:, 0, 0] - samples[:, 1, 0]).square().mean((1, 2)).clamp(min=1e-20)
        networks = placed(Networks(s, [Networks.untrained(s, seed) for seed in seeds]), self.device)

        def loss(step: int) -> Tensor:
            inputs = windows[each, 0, source[step], top[step], left[step]]
            targets = windows[each, 1, target[step], top[step], left[step]]
            errors = (networks(inputs) - networks.crop(targets)).square().mean((0, 2, 3))
            return (errors / unit).sum()

        with seeded(self.seed):
            train(networks, loss, s)
        return networks.states()

    @torch.no_grad()
    def apply(self, state: State, scan: Scan) -> Array:
        network, m = placed(Networks(self.settings, [state]), self.device), self.settings.layers
        y = torch.tensor(scan.sinogram, device=self.device)[:, None]
        y = F.pad(y, (0, 0, m, m), "circular" if scan.geometry.full_turn else "replicate")
        y = F.pad(y, (m, m, 0, 0), "replicate")
        views = scan.geometry.views
        size = _STRIP_VIEWS if self.device == "cpu" else views
        with seeded(self.seed):
            strips = [network(y[:, :, at : at + size + 2 * m]) for at in range(0, views, size)]
        return torch.cat(strips, 2)[:, 0].numpy(force=True)


def _draw_patches(
    where: Tensor, side: int, settings: FrequencyCtSettings, generator: torch.Generator
) -> Tensor:
    """A whole fit's draws at once: (input sample, target sample, top or left; step; patch)."""

    def integers(high: int) -> Tensor:
        shape = settings.steps, settings.batch
        return torch.randint(high, shape, generator=generator, device=where.device)

    centres = (where if where.any() else ~where).nonzero()
    row, column = centres[integers(len(centres))].unbind(-1)
    top = (row - side // 2).clamp(0, where.shape[0] - side)
    left = (column - side // 2).clamp(0, where.shape[1] - side)
    return torch.stack([integers(settings.samples), integers(settings.samples), top, left])
