"""Our own method: an adaptive sinogram filter, an image network, and a return to the data."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from frequencyct.methods.base import Method, State
from frequencyct.methods.dual_domain.network import Fusion, sharpest
from frequencyct.methods.dual_domain.restraint import restrained
from frequencyct.methods.dual_domain.routes import LEAST_DRAWS, LEAST_NOISE, Layers, route
from frequencyct.methods.dual_domain.settings import DualDomainSettings
from frequencyct.methods.shared.networks import placed
from frequencyct.methods.shared.patches import Patches
from frequencyct.methods.shared.training import seeded, train
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan, derive_seed

_MOST_SLICES = 16
_DRAWS = 6
"""The number of noise draws to train on, which the slices share among them."""
_NUDGE = 0.1
"""The share of a noise draw that is added to see how much of such noise the network passes."""


def _turn(x: Tensor, which: int) -> Tensor:
    return (x.flip(-1) if which >= 4 else x).rot90(which % 4, (-2, -1))


def _turn_back(x: Tensor, which: int) -> Tensor:
    x = x.rot90(-(which % 4), (-2, -1))
    return x.flip(-1) if which >= 4 else x


def recorrupt(images: Tensor, noise: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Make Pang et al.'s input and target, whose errors are uncorrelated if the noise is right."""
    return images + alpha * noise, images - noise / alpha


class DualDomain(Method[DualDomainSettings]):
    """Ours: an adaptive sinogram filter, a network fitted to the scan's noise, then the data."""

    name = "dual-domain"
    label = "Dual-domain (ours)"
    citation = "This project, with the pairs of Pang et al., CVPR 2021"
    role = "extension"
    regime = "scan"
    domain = "image"
    uses_noise_model = True
    learns_from_neighbours = False
    projects_result = True
    settings_class = DualDomainSettings
    published = dict(steps=3200)

    def network(self) -> Fusion:
        s = self.settings
        return placed(Fusion(len(s.limits), s.channels, s.blocks), self.device)

    def _generator(self, scan: Scan) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, scan.numbers))

    def _network_inputs(self, layers: Layers) -> Tensor:
        """Stack the layers' images and deviations: (image or deviation, layer, row, column)."""
        both = np.stack([layers.images, np.hypot(layers.deviations, LEAST_NOISE)])
        return torch.from_numpy(both).to(self.device)

    def fit(self, scans: Sequence[Scan]) -> State:
        s, every = self.settings, [(scan, index) for scan in scans for index in range(len(scan))]
        chosen = np.linspace(0, len(every) - 1, min(len(every), _MOST_SLICES)).round().astype(int)
        draws, stacks, bodies = max(_DRAWS // len(chosen), LEAST_DRAWS), [], []
        for one in (scan.take([index]) for scan, index in (every[place] for place in chosen)):
            layers = route(one, s, self.device).layers(draws, self._generator(one))
            if layers.usual_noise > LEAST_NOISE:
                inputs = self._network_inputs(layers)
                noise = torch.from_numpy(layers.noise).to(self.device)
                # Each slice weighs the same in the loss, however noisy it is.
                unit = inputs[1, :1] * layers.usual_noise
                stacks.append(torch.cat([inputs.flatten(0, 1), noise.flatten(0, 1), unit]))
                bodies.append(layers.body)
        if not stacks:
            with seeded(self.seed):
                return self.network().state_dict()
        patches = Patches(stacks, bodies, s.patch, 1)

        def losses(step: int) -> Iterator[Tensor]:
            batch = _turn(patches.draw(s.batch), step % s.orientations)
            images, deviations, *noise, unit = batch.split(len(s.limits), 1)
            # Any unit mixture of the draws is another draw.
            mixture = F.normalize(torch.randn(s.batch, draws, 1, 1, 1, device=self.device))
            given, target = recorrupt(images, (mixture * torch.stack(noise, 1)).sum(1), s.alpha)
            error = network(given, deviations) - sharpest(target)
            yield (error**2 / unit).mean()

        with seeded(self.seed):
            network = self.network()
            shared = s.model_copy(update={"steps": round(s.steps * len(stacks) ** (1 / 3))})
            return train(network, losses, shared, self.checkpoint)

    @torch.no_grad()
    def apply(self, state: State, scan: Scan) -> Array:
        with seeded(self.seed):
            network = self.network()
            network.load_state_dict(state)
            return np.stack([self._restore(network, scan.take([i])) for i in range(len(scan))])

    def _restore(self, network: Fusion, scan: Scan) -> Array:
        stages = route(scan, self.settings, self.device)
        layers = stages.layers(LEAST_DRAWS, self._generator(scan))
        images, deviations = self._network_inputs(layers).split(1)
        answers = [
            _turn_back(network(_turn(images, turn), _turn(deviations, turn)), turn)
            for turn in range(self.settings.orientations)
        ]
        probe = torch.from_numpy(layers.noise[:1]).to(self.device)
        passed = (network(images + _NUDGE * probe, deviations) - answers[0]) / _NUDGE
        given = images, images - torch.cat(answers).mean(0), probe, probe - passed
        removed = restrained(*(x[0, 0].numpy(force=True) for x in given))
        return stages.return_to_data(removed, layers)
