"""From a scan to a denoised image."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from tqdm import tqdm

from frequencyct.methods.base import Budget, Method, Settings, State
from frequencyct.methods.registry import DEFAULT_METHOD, find_method
from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.devices import choose_device
from frequencyct.scan import InputError, Scan, derive_seed


class Denoised(NamedTuple):
    image: Array
    """(slice, row, column), in HU where the scan allows it and otherwise in 1/mm."""
    sinogram: Array | None
    """(slice, view, channel), from a method that works on the sinogram."""


@dataclass(frozen=True)
class Denoiser:
    """A method with its settings, seed and device."""

    method: type[Method[Any]]
    settings: Settings
    seed: int = 0
    device: str = "cpu"

    @classmethod
    def named(
        cls,
        method: str = DEFAULT_METHOD,
        settings: Mapping[str, Any] | None = None,
        budget: Budget = "quick",
        seed: int = 0,
        device: str = "auto",
    ) -> Self:
        found = find_method(method)
        if reason := found.unavailable():
            raise InputError(f"{method} cannot run: {reason}")
        return cls(found, found.configure(budget, settings), seed, choose_device(device))

    def _instance(self, name: object, checkpoint: Path | None = None) -> Method[Any]:
        return self.method(self.settings, derive_seed(self.seed, name), self.device, checkpoint)

    def fit_shared(self, scans: Sequence[Scan], checkpoint: Path | None = None) -> State | None:
        """The state that all slices share, or None for a method that is fitted to each slice."""
        if self.method.regime == "slice":
            return None
        return self._instance("shared", checkpoint).fit(scans)

    def slices_at_once(self, scan: Scan) -> int:
        """How many slices like these `denoise_slices` is fastest with."""
        return self._instance("size").slices_at_once(scan)

    def fit_each(self, *scans: Scan) -> list[State]:
        """An independent fit to every slice of these scans, which share a geometry."""
        slices = [scan.take([index]) for scan in scans for index in range(len(scan))]
        seeds = [derive_seed(self.seed, *scan.numbers) for scan in slices]
        return self._instance("each").fit_each(slices, seeds)

    def denoise_slices(self, scan: Scan, state: State | None = None) -> Iterator[Denoised]:
        """Each slice's result, from the shared state or else from a fit to that slice."""
        size = self.slices_at_once(scan)
        for first in range(0, len(scan), size):
            part = scan.take(list(range(len(scan)))[first : first + size])
            states = self.fit_each(part) if state is None else [state] * len(part)
            for index, own in enumerate(states):
                yield self.denoise_slice(part.take([index]), own)

    def denoise_slice(self, scan: Scan, state: State | None = None) -> Denoised:
        """Denoise a scan of one slice, fitting to it first unless a state is given."""
        method = self._instance(scan.numbers[0])
        result = method.apply(self.fit_each(scan)[0] if state is None else state, scan)
        # No pixel attenuates more than the rays through it. NaN fails this test too.
        length = scan.geometry.pixel_mm if method.domain == "image" else 1
        if not np.abs(result).max() * length <= 3 * np.abs(scan.sinogram).max() + 1:
            raise FloatingPointError(f"{method.name} diverged: its output is far outside the data")
        physics = projector(scan.geometry, self.device)
        if method.domain == "sinogram":
            return Denoised(scan.in_units(physics.fbp(result)), result)
        sinogram = physics.forward(result) if method.projects_result else None
        return Denoised(scan.in_units(result), sinogram)

    def record(self) -> dict[str, Any]:
        """What to store beside a result."""
        settings = self.settings.model_dump(mode="json")
        return dict(method=self.method.name, settings=settings, seed=self.seed, device=self.device)


def denoise(
    scan: Scan,
    method: str = DEFAULT_METHOD,
    settings: Mapping[str, Any] | None = None,
    budget: Budget = "quick",
    seed: int = 0,
    device: str = "auto",
) -> Denoised:
    """Denoise a scan held in memory. A method meant for a data set learns from the scan itself."""
    denoiser = Denoiser.named(method, settings, budget, seed, device)
    results = denoiser.denoise_slices(scan, denoiser.fit_shared([scan]))
    parts = list(tqdm(results, method, len(scan), unit="slice", disable=None))
    sinograms = [part.sinogram for part in parts if part.sinogram is not None]
    image = np.concatenate([part.image for part in parts])
    return Denoised(image, np.concatenate(sinograms) if sinograms else None)
