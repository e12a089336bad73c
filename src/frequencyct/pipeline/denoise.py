"""From a scan to a denoised image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from tqdm import trange

from frequencyct.methods.base import Budget, Method, Settings, State
from frequencyct.methods.registry import DEFAULT_METHOD, find_method
from frequencyct.physics.geometry import Array
from frequencyct.physics.projector import projector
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

    def _instance(self, *names: object) -> Method[Any]:
        return self.method(self.settings, derive_seed(self.seed, *names), self.device)

    def fit_shared(self, scans: Sequence[Scan]) -> State | None:
        """The state that all slices share, or None for a method that is fitted to each slice."""
        return None if self.method.regime == "slice" else self._instance("shared").fit(scans)

    def fit_slice(self, scan: Scan) -> State:
        return self._instance(*scan.numbers).fit([scan])

    def denoise_slice(self, scan: Scan, state: State | None = None) -> Denoised:
        """Denoise a scan of one slice, fitting to it first unless a state is given."""
        method = self._instance(*scan.numbers)
        result = method.apply(self.fit_slice(scan) if state is None else state, scan)
        if not np.isfinite(result).all():
            raise FloatingPointError(f"{method.name} returned values that are not finite")
        if method.domain == "image":
            return Denoised(scan.in_units(result), None)
        return Denoised(scan.in_units(projector(scan.geometry, self.device).fbp(result)), result)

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
    state = denoiser.fit_shared([scan])
    indices = trange(len(scan), desc=method, unit="slice", disable=None)
    parts = [denoiser.denoise_slice(scan.take([index]), state) for index in indices]
    sinograms = [part.sinogram for part in parts if part.sinogram is not None]
    image = np.concatenate([part.image for part in parts])
    return Denoised(image, np.concatenate(sinograms) if sinograms else None)
