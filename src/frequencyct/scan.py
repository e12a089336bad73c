"""The few data types that everything shares."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from frequencyct.physics.geometry import Array, Geometry, Mask
from frequencyct.physics.noise.in_rays import noise_of_slices
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.on_demand import on_demand, pending
from frequencyct.physics.placement import Placed, to_host
from frequencyct.physics.preprocess.repairs import Repairs
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import MU_WATER, to_hu, typical_attenuation

Origin = Literal["simulated", "measured", "image"]
"""Where a sinogram came from. It is recorded with results, and no method depends on it."""


class InputError(ValueError):
    """Something is wrong with what the user supplied. The message names it and the cause."""


class WrongType(InputError, TypeError):
    """An argument of the Python API is not the kind of object that it should be."""


def require(value: object, kind: Any, what: str, wanted: str) -> None:
    """Refuse an argument that is no instance of this kind."""
    if not isinstance(value, kind):
        raise WrongType(f"{what} must be {wanted}, not {type(value).__name__}")


def as_array(data: Any, what: str) -> np.ndarray:
    """Return a NumPy array, a torch tensor on any device, or nested lists as an array of reals."""
    if hasattr(data, "is_floating_point") and data.is_floating_point():
        data = data.float()  # NumPy has no bfloat16.
    try:
        array = to_host(data)
    except ValueError:
        raise InputError(f"{what} is a list whose items differ in shape") from None
    if array.dtype.kind not in "iuf" or not array.ndim:
        given = f"an array of {array.dtype}" if array.ndim else type(data).__name__
        raise WrongType(
            f"{what} must be a NumPy array or a torch tensor of real numbers, not {given}"
        )
    return array


class Originals(NamedTuple):
    """Reconstructed images as the user gave them, on their own grid."""

    hu: Array
    """The stored values (slice, row, column), padding included."""
    padding: Mask
    """The pixels that the file declares to be padding."""

    @staticmethod
    def of(hu: Array) -> "Originals":
        """Take a stack in HU for which no padding is declared."""
        return Originals(hu.astype(np.float32), np.zeros(hu.shape, bool))

    def take(self, indices: list[int]) -> "Originals":
        return Originals(self.hu[indices], self.padding[indices])


@on_demand("sinogram", "noise")
@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """All that a method may see of some slices. It never holds clean data.

    An image's sinogram, and the noise of measured rays, are computed when they are first read.

    Args:
        sinogram: The line integrals (slice, view, channel), or (view, channel) for one slice.
        geometry: The paths of the rays, and the grid of the images.
        noise: The noise model. Without one, the default method estimates it.
        origin: Where the sinogram came from: `simulated`, `measured` or `image`.
        mu_water: The attenuation of water in 1/mm. With None, images are in 1/mm and not in HU.

    Example:
        >>> import numpy as np
        >>> from frequencyct import Geometry, Scan
        >>> geometry = Geometry("parallel", np.arange(180), 64, 1.0, 64, 1.0)
        >>> scan = Scan(np.zeros((180, 64)), geometry, mu_water=None)
        >>> scan
        <Scan: 1 slice of 180 views × 64 channels, parallel beam, simulated; images 64 × 64 in 1/mm>
        >>> scan.reconstruction().shape
        (1, 64, 64)
    """

    sinogram: Array
    """The line integrals (slice, view, channel)."""
    geometry: Geometry
    noise: NoiseModel | None = None
    """The noise of each slice. It is None for a noise-free simulation or a denoised sinogram."""
    origin: Origin = "simulated"
    mu_water: float | None = MU_WATER
    """The attenuation of water in 1/mm. It is None where images cannot be given in HU."""
    image: Array | None = None
    """Where there is no raw data, the attenuation (slice, row, column) that was projected."""
    numbers: tuple[int, ...] = ()
    """Each slice's place in its series: adjacent slices differ by one. By default 0, 1, 2..."""
    originals: Originals | None = None
    """Where there is no raw data, the images that `image` was made from."""
    repairs: tuple[Repairs, ...] = ()
    """What was left out of each measured slice, or filled in."""

    def __post_init__(self) -> None:
        require(self.geometry, Geometry, "a scan's geometry", "a frequencyct.Geometry")
        if not pending(self, "noise"):
            require(self.noise, NoiseModel | None, "a scan's noise", "a NoiseModel or None")
        if not pending(self, "sinogram"):
            rays = as_array(self.sinogram, "the sinogram").astype(np.float32, copy=False)
            object.__setattr__(self, "sinogram", rays[None] if rays.ndim == 2 else rays)
        expected = (self.geometry.views, self.geometry.channels)
        if not pending(self, "sinogram") and self.sinogram.shape[1:] != expected:
            raise InputError(
                f"a sinogram of shape {self.sinogram.shape} is not (slices, {expected[0]} views, "
                f"{expected[1]} channels)"
            )
        if not self.numbers:
            object.__setattr__(self, "numbers", tuple(range(len(self))))

    def __repr__(self) -> str:
        g, unit = self.geometry, "1/mm" if self.mu_water is None else "HU"
        return (
            f"<{type(self).__name__}: {len(self)} slice{'s' * (len(self) != 1)} of {g.views} views "
            f"× {g.channels} channels, {g.beam} beam, {self.origin}; images {g.pixels} × "
            f"{g.pixels} in {unit}>"
        )

    def __len__(self) -> int:
        return len(self.sinogram if self.image is None else self.image)

    def take(self, indices: list[int]) -> Self:
        """Return the scan of these slices alone."""
        if indices == [0] and len(self) == 1:
            return self
        return replace(
            self,
            sinogram=self.sinogram[indices],
            noise=self.noise and self.noise.take(indices),
            image=None if self.image is None else self.image[indices],
            numbers=tuple(self.numbers[index] for index in indices),
            originals=self.originals and self.originals.take(indices),
            repairs=self.repairs and tuple(self.repairs[index] for index in indices),
        )

    @staticmethod
    def join(slices: "Sequence[Scan]") -> "Scan":
        """Stack scans of one slice each, which come from the same input."""
        if len(slices) == 1:
            return slices[0]
        noises = [scan.noise for scan in slices if scan.noise]
        images = [scan.image for scan in slices if scan.image is not None]
        originals = [scan.originals for scan in slices if scan.originals]
        return replace(
            slices[0],
            sinogram=np.concatenate([scan.sinogram for scan in slices]),
            noise=type(noises[0]).join(noises) if noises else None,
            image=np.concatenate(images) if images else None,
            numbers=tuple(number for scan in slices for number in scan.numbers),
            repairs=tuple(repairs for scan in slices for repairs in scan.repairs),
            originals=Originals(*map(np.concatenate, zip(*originals, strict=True)))
            if originals
            else None,
        )

    def reconstruction(self, device: str = "cpu") -> Array:
        """Return the plain attenuation image: ramp-filter FBP, or the image that was projected."""
        if self.image is not None:
            return self.image
        return projector(self.geometry, device).fbp(self.sinogram)

    def in_units(self, attenuation: Array) -> Array:
        """Convert attenuation to HU where the scan allows it. Otherwise it stays in 1/mm."""
        return attenuation if self.mu_water is None else to_hu(attenuation, self.mu_water)

    def water(self, image: Placed) -> float:
        """Return the attenuation that stands for water, given a reconstruction of one slice.

        Where water's own is unknown, this is the typical attenuation of the object in the image.
        """
        return self.mu_water or typical_attenuation(image)

    def with_measured_noise(self) -> Self:
        """Return the scan with the noise that its rays show, taking its own model as a hint."""
        if self.noise is None or self.noise.domain != "sinogram":
            return self
        return replace(self, noise=noise_of_slices(self.sinogram, self.noise))

    def noise_or_estimate(self) -> NoiseModel:
        """Return the scan's noise model or, if it has none, an estimate from its sinogram."""
        return self.noise or noise_of_slices(self.sinogram)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LabelledScan(Scan):
    """A training patient's scan with its full-dose images. Only supervised methods get one."""

    reference: Array
    """The full-dose attenuation (slice, row, column)."""
    window_hu: tuple[float, float] | None = None
    """The centre and width of the display window in its DICOM header."""

    def take(self, indices: list[int]) -> Self:
        return replace(super().take(indices), reference=self.reference[indices])


def derive_seed(*names: object) -> int:
    """Return a seed that depends on these names alone, and not on the order or place of work."""
    text = "\0".join(map(str, names))
    digest = hashlib.sha256(text.encode(errors="surrogateescape")).digest()
    return int(np.frombuffer(digest, "<u8")[0] >> 1)
