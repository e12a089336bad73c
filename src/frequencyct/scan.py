"""The few data types that everything shares."""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import MU_WATER, to_hu

Origin = Literal["simulated", "measured", "image"]
"""Where a sinogram came from, and so whether its noise model is known, estimated or derived."""


class InputError(ValueError):
    """Something is wrong with what the user supplied. The message names it and the cause."""


@dataclass(frozen=True, eq=False)
class Scan:
    """All that a method may see of some slices. It never holds clean data."""

    sinogram: Array
    """Line integrals (slice, view, channel)."""
    geometry: Geometry
    noise: NoiseModel | None
    """None for a noise-free simulation."""
    origin: Origin = "simulated"
    mu_water: float | None = MU_WATER
    """None where attenuation cannot be given in HU."""
    image: Array | None = None
    """Where there is no raw data, the attenuation (slice, row, column) that was projected."""
    numbers: tuple[int, ...] = ()
    """Each slice's place in its series: adjacent slices differ by one. By default 0, 1, 2..."""

    def __post_init__(self) -> None:
        expected = (self.geometry.views, self.geometry.channels)
        if self.sinogram.shape[1:] != expected:
            raise InputError(
                f"a sinogram of shape {self.sinogram.shape} is not (slices, {expected[0]} views, "
                f"{expected[1]} channels)"
            )
        if not self.numbers:
            object.__setattr__(self, "numbers", tuple(range(len(self))))

    def __len__(self) -> int:
        return len(self.sinogram)

    def take(self, indices: list[int]) -> Self:
        """The scan of these slices only."""
        return replace(
            self,
            sinogram=self.sinogram[indices],
            image=None if self.image is None else self.image[indices],
            numbers=tuple(self.numbers[index] for index in indices),
        )

    def reconstruction(self, device: str = "cpu") -> Array:
        """The plain attenuation image: ramp-filter FBP, or the image that the scan was made of."""
        if self.image is not None:
            return self.image
        return projector(self.geometry, device).fbp(self.sinogram)

    def in_units(self, attenuation: Array) -> Array:
        """HU where the scan allows it, and otherwise attenuation in 1/mm."""
        return attenuation if self.mu_water is None else to_hu(attenuation, self.mu_water)


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledScan(Scan):
    """A training patient's scan with its full-dose images. Only supervised methods get one."""

    reference: Array
    """Attenuation (slice, row, column)."""
    window_hu: tuple[float, float] | None = None
    """The centre and width of the display window in its DICOM header."""

    def take(self, indices: list[int]) -> Self:
        return replace(super().take(indices), reference=self.reference[indices])


def derive_seed(*names: object) -> int:
    """A seed that depends on these names alone, not on order of work, batching or process."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return int(np.frombuffer(digest, "<u8")[0] >> 1)
