"""Our own method: an adaptive sinogram filter, an image network, and a return to the data."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from frequencyct.bars import bar
from frequencyct.methods.base import Method, State
from frequencyct.methods.dual_domain.network import Fusion, sharpest
from frequencyct.methods.dual_domain.routes import LEAST_DRAWS, LEAST_NOISE, Layers, Route, route
from frequencyct.methods.dual_domain.settings import DualDomainSettings
from frequencyct.methods.shared.networks import placed
from frequencyct.methods.shared.patches import Patches
from frequencyct.methods.shared.restraint import NUDGE, restrained
from frequencyct.methods.shared.training import seeded, train
from frequencyct.physics.geometry import Array
from frequencyct.physics.placement import Placed, to_host
from frequencyct.scan import Scan, derive_seed

_MOST_SLICES = 16
_DRAWS = 6
"""The number of noise draws to train on, which the slices share among them."""


def _turn(x: Tensor, which: int) -> Tensor:
    return (x.flip(-1) if which >= 4 else x).rot90(which % 4, (-2, -1))


def _turn_back(x: Tensor, which: int) -> Tensor:
    x = x.rot90(-(which % 4), (-2, -1))
    return x.flip(-1) if which >= 4 else x


def _network_inputs(layers: Layers) -> Tensor:
    """Stack the layers' images and deviations: (image or deviation, layer, row, column)."""
    deviations = (layers.deviations**2 + LEAST_NOISE**2) ** 0.5
    return torch.stack([torch.as_tensor(layers.images), torch.as_tensor(deviations)])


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
    restrains_itself = True
    steps_growth = 1 / 3
    settings_class = DualDomainSettings
    converged = 2
    published = dict(steps=3200, orientations=8, iterations=8)

    def network(self) -> Fusion:
        s = self.settings
        return placed(Fusion(len(s.limits), s.channels, s.blocks), self.device)

    def _route(self, scan: Scan, draws: int) -> Route:
        rng = np.random.default_rng(derive_seed(self.seed, scan.numbers))
        return route(scan, self.settings, draws, rng)

    def fit(self, scans: Sequence[Scan]) -> State:
        s, every = self.settings, [(scan, index) for scan in scans for index in range(len(scan))]
        chosen = np.linspace(0, len(every) - 1, min(len(every), _MOST_SLICES)).round().astype(int)
        draws, stacks, bodies = max(_DRAWS // len(chosen), LEAST_DRAWS), [], []
        for scan, index in bar([every[place] for place in chosen], "prepare", "slice", delay=2):
            stages = self._route(scan.take([index]), draws)
            layers = stages.layers(self.device)
            if layers.usual_noise > LEAST_NOISE:
                inputs = _network_inputs(layers)
                noise = torch.as_tensor(layers.noise)
                # Each slice weighs the same in the loss, however noisy it is.
                unit = inputs[1, :1] * layers.usual_noise
                stacks.append(torch.cat([inputs.flatten(0, 1), noise.flatten(0, 1), unit]))
                bodies.append(to_host(layers.body))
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
            hidden = [p for p in network.blocks.parameters() if p.ndim > 1]
            steps = round(stages.effort * s.steps * len(stacks) ** self.steps_growth)
            shared = s.model_copy(update={"steps": steps})
            return train(network, losses, shared, self.checkpoint, hidden)

    def apply(self, state: State, scan: Scan) -> Array:
        return np.concatenate([self.prepare(scan.take([i]))(state) for i in range(len(scan))])

    def prepare(self, scan: Scan) -> Callable[[State], Array]:
        return partial(self._restore, self._route(scan, LEAST_DRAWS))

    def _restore(self, stages: Route, state: State) -> Array:
        with seeded(self.seed), torch.no_grad():
            network, layers = self.network(), stages.layers(self.device)
            network.load_state_dict(state)
            removed = restrained(*self._removed(network, layers))
            return stages.return_to_data(removed, layers)[None]

    def _removed(self, network: Fusion, layers: Layers) -> list[Placed]:
        """Return the sharpest layer, what the network takes of it, and the same for fresh noise."""
        images, deviations = _network_inputs(layers).split(1)
        answers = [
            _turn_back(network.in_tiles(_turn(images, turn), _turn(deviations, turn)), turn)
            for turn in range(self.settings.orientations)
        ]
        probe = torch.as_tensor(layers.noise[:1])
        passed = (network.in_tiles(images + NUDGE * probe, deviations) - answers[0]) / NUDGE
        given = images, images - torch.cat(answers).mean(0), probe, probe - passed
        return [x[0, 0].numpy() if x.is_cpu else x[0, 0] for x in given]
