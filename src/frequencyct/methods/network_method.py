"""What the learned baselines share: their domain, scaling, patches and inference."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from frequencyct.methods.base import Budget, Domain, Method, Settings, State
from frequencyct.methods.shared.background import background
from frequencyct.methods.shared.networks import Residual, placed
from frequencyct.methods.shared.patches import Patches
from frequencyct.methods.shared.training import Training, seeded, train
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.scan import Scan

_WRAPPED_VIEWS = 32


class NetworkSettings(Training):
    domain: Domain = "sinogram"
    """Whether the network denoises the sinogram or the reconstructed image."""
    channels: PositiveInt = 16
    """The width of the network, as the number of feature maps in its first layer."""
    residual: bool = True
    """Whether the network adds a correction to its input or produces the output itself."""
    scaling: Literal["detail", "range"] = "detail"
    """How the data is scaled for the network. `range` maps it to [0, 1], as the authors do.
    `detail` subtracts a smooth background and divides the rest by twice its standard deviation. CT
    noise is a thousandth of the range, so a short fit would otherwise spend its steps learning to
    ignore the background."""
    batch_at_once: PositiveInt | None = None
    """The largest number of patches that go through the network together. A larger batch is split
    into parts whose gradients are averaged, which bounds a step's memory. By default the batch is
    not split."""


class Scaled(NamedTuple):
    """One slice as a network sees it: data = offset + scale · values."""

    values: Array
    offset: Array | float
    scale: float

    @classmethod
    def of(cls, data: Array, scaling: str) -> "Scaled":
        offset: Array | float
        if scaling == "range":
            offset, scale = float(data.min()), float(np.ptp(data))
        else:
            offset = background(data)
            scale = 2 * float(np.std(data - offset))
        return cls((data - offset) / (scale or 1), offset, scale or 1)


class NetworkMethod[N: NetworkSettings](Method[N]):
    """A subclass supplies `body` and `loss`, and whatever else its paper does differently."""

    multiple: ClassVar[int] = 2
    """The sides of a patch, and of the data at inference, must be multiples of this number."""

    @property
    def domain(self) -> Domain:
        return self.settings.domain

    @classmethod
    def configure(
        cls,
        budget: Budget = "quick",
        settings: Mapping[str, Any] | None = None,
        tuned: Mapping[str, Any] | None = None,
    ) -> Settings:
        """Keep the authors' scaling to images. On a sinogram it would hide the noise."""
        chosen = super().configure(budget, settings, tuned)
        if budget == "published" and vars(chosen)["domain"] == "sinogram":
            return super().configure(budget, {"scaling": "detail", **(settings or {})}, tuned)
        return chosen

    @abstractmethod
    def body(self) -> nn.Module:
        """Return the authors' network, without any residual connection around it."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Tensor, progress: float) -> Tensor:
        """Return the loss for patches (batch, layer, row, column) that were cut from `layers`.

        `progress` is the fraction of training that is done.
        """

    def layers(self, scan: Scan, index: int) -> Tensor:
        """Return the tensor (layer, row, column) from which one slice's patches are cut."""
        return self.tensor(self.scaled(scan, index).values[None])

    def predict(self, network: nn.Module, noisy: Tensor) -> Tensor:
        """Apply the trained network to a tensor of shape (1, 1, row, column)."""
        return network(noisy)

    def network(self) -> nn.Module:
        return placed(Residual(self.body()) if self.settings.residual else self.body(), self.device)

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(self.device)

    def scaled(self, scan: Scan, index: int) -> Scaled:
        if self.domain == "sinogram":
            return Scaled.of(scan.sinogram[index], self.settings.scaling)
        return Scaled.of(scan.take([index]).reconstruction(self.device)[0], self.settings.scaling)

    def fit(self, scans: Sequence[Scan]) -> State:
        with seeded(self.seed):
            images = [self.layers(scan, index) for scan in scans for index in range(len(scan))]
            return self.fit_network(self.network(), images, scans)

    def fit_network(
        self, network: nn.Module, images: Sequence[Tensor], scans: Sequence[Scan]
    ) -> State:
        """Train on the `layers` of the scans' slices, in patches centred on the object."""
        where = []
        for scan in scans:
            data = scan.sinogram if self.domain == "sinogram" else scan.reconstruction(self.device)
            where += [plane > 0.1 * np.quantile(plane[::4, ::4], 0.99) for plane in data]
        s = self.settings
        patches = Patches(images, where, s.patch, self.multiple)

        def losses(step: int) -> Iterator[Tensor]:
            for part in patches.draw(s.batch).split(s.batch_at_once or s.batch):
                yield self.loss(network, part, step / s.steps) * (len(part) / s.batch)

        return train(network, losses, s, self.checkpoint)

    @torch.no_grad()
    def apply(self, state: State, scan: Scan) -> Array:
        with seeded(self.seed):
            network = self.network().eval()
            network.load_state_dict(state)
            result = np.stack([self.restore(network, scan, index) for index in range(len(scan))])
        if self.domain == "image":
            result[:, ~inscribed_circle(scan.geometry.pixels)] = 0
        return result

    def restore(self, network: nn.Module, scan: Scan, index: int) -> Array:
        """Return one denoised slice, in the units of the data."""
        scaled = self.scaled(scan, index)
        return scaled.offset + scaled.scale * self.predict_whole(network, scaled.values, scan)

    def predict_whole(self, network: nn.Module, values: Array, scan: Scan) -> Array:
        """Run `predict` on a whole slice, with the views of a full turn wrapped around."""
        wrap = _WRAPPED_VIEWS if self.domain == "sinogram" and scan.geometry.full_turn else 0
        padded = np.pad(values, ((wrap, wrap), (0, 0)), "wrap")
        padded = np.pad(padded, [(0, -side % self.multiple) for side in padded.shape], "reflect")
        output = self.predict(network, self.tensor(padded[None, None]))[0, 0].numpy(force=True)
        return output[wrap : wrap + values.shape[0], : values.shape[1]]
