"""The noise of a transmission scan: photon counting, and the detector's electronics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from frequencyct.physics.blurs import blurred
from frequencyct.physics.geometry import Array
from frequencyct.physics.on_demand import on_demand, pending
from frequencyct.physics.projection.base import Projector

FULL_DOSE_PHOTONS = 1e6
NOISELESS_PHOTONS = 1e12
"""The photon count of data in which no noise can be found."""
PARAMETERS = ("photons", "electronic_variance", "spectrum")

Parameter = float | NDArray[np.float64]
"""One number for every ray, or an array that broadcasts against (slice, view, channel)."""


def _compact(values: ArrayLike) -> Parameter:
    """Keep only the axes along which the values vary, so that one slice needs no slice axis."""
    array = np.asarray(values, np.float64)
    for axis in range(array.ndim):
        if (array == (first := array.take([0], axis))).all():
            array = first
    while array.ndim and len(array) == 1:
        array = array[0]
    return array if array.ndim else float(array)


@on_demand("photons")
@dataclass(frozen=True, eq=False, repr=False)
class NoiseModel:
    """The noise of some slices, which each have their own.

    A ray with the line integral p reads Poisson(photons · exp(-p)) + Normal(0,
    electronic_variance) counts, and at least one. The model of one slice works on arrays of shape
    (view, channel), and the model of several on (slice, view, channel).
    """

    photons: Parameter
    """The incident photons per ray. They may vary by slice, view and channel."""
    electronic_variance: Parameter = 10.0
    """The variance that the electronics add to a count. It may vary by slice."""
    spectrum: Parameter = 1.0
    """The share of the photons' noise power that a blurring detector passes. Its last axis runs
    over even steps of frequency along the detector, from zero to Nyquist. It may vary by slice."""

    domain: ClassVar[Literal["sinogram", "image"]] = "sinogram"
    """Which of a slice's two forms was observed. The other one was computed from it."""

    def __repr__(self) -> str:
        if pending(self, "photons"):
            return f"<{type(self).__name__}: not measured yet>"
        low, high = np.min(self.photons), np.max(self.photons)
        photons = f"{low:.3g}" + f" to {high:.3g}" * bool(high > low)
        return f"<{type(self).__name__}: {photons} photons per ray>"

    def __post_init__(self) -> None:
        if pending(self, "photons"):
            return
        for name in PARAMETERS:
            object.__setattr__(self, name, _compact(getattr(self, name)))
        photons, electronic = np.asarray(self.photons), np.asarray(self.electronic_variance)
        if not (
            ((photons >= 1) & (photons <= 1e18)).all()
            and ((electronic >= 0) & (electronic < np.inf)).all()
        ):
            raise ValueError(
                "a noise model needs 1 to 1e18 photons per ray and a variance that is not negative"
            )
        if photons.ndim > 3 or electronic.shape[-2:] not in ((), (1, 1)):
            raise ValueError(
                "photons may vary by slice, view and channel, and electronic variance by slice"
            )
        spectrum = np.asarray(self.spectrum)
        if not ((spectrum >= 0) & (spectrum <= 1)).all() or spectrum.shape[-2:-1] not in ((), (1,)):
            raise ValueError("a noise spectrum holds shares from 0 to 1, and may vary by slice")

    def take(self, indices: Sequence[int]) -> Self:
        """Return the model of these slices alone."""
        stacks = {name: getattr(self, name) for name in PARAMETERS}
        taken = {name: np.take(x, indices, 0) for name, x in stacks.items() if np.ndim(x) == 3}
        return replace(self, **taken)

    @classmethod
    def join(cls, models: Sequence[Self]) -> Self:
        """Return the model of a stack of slices, given the model of each."""
        stacks: dict[str, Any] = {
            name: np.stack(np.broadcast_arrays(*(np.atleast_2d(getattr(m, name)) for m in models)))
            for name in PARAMETERS
        }
        return replace(models[0], **stacks)

    def counts(self, line_integrals: Array) -> NDArray[np.float64]:
        """Convert line integrals to detector counts."""
        return self.photons * np.exp(-line_integrals.astype(np.float64))

    def line_integrals(self, counts: NDArray[np.floating]) -> Array:
        """Convert detector counts to line integrals. A count below one is read as one."""
        return np.log(self.photons / np.maximum(counts, 1)).astype(np.float32)

    def sample(self, line_integrals: Array, rng: np.random.Generator) -> Array:
        """Simulate one noisy measurement of these noise-free line integrals."""
        expected = self.counts(line_integrals)
        photons = np.asarray(rng.poisson(expected), float)
        if np.any(self.spectrum != 1):
            spread = np.sqrt(expected + 1e-30)
            photons = expected + spread * self._blurred((photons - expected) / spread)
        electronic = rng.normal(0, np.sqrt(self.electronic_variance), photons.shape)
        return self.line_integrals(photons + electronic)

    def variance(self, line_integrals: Array) -> Array:
        """Return the variance of each ray's line integral, before the detector blurs it.

        The formula is of first order, and holds above some twenty counts. Below that, reading at
        least one count bounds the variance, so it is capped at one.
        """
        counts = np.maximum(self.counts(line_integrals), 1)
        return np.minimum((counts + self.electronic_variance) / counts**2, 1).astype(np.float32)

    def floor(self, sinogram: Array) -> float:
        """Return the power of the noise in one slice's spectrum, which is its mean variance.

        It is measured in the finest diagonal detail, where there is little signal, and then
        corrected for what the detector's blur took from that detail.
        """
        fine = float(np.mean(np.diff(np.diff(sinogram, 2, 0), 2, 1) ** 2, dtype=np.float64)) / 36
        if np.all(self.spectrum == 1):
            return fine
        expected, frequency = blurred(sinogram, 1.0), np.linspace(0, 0.5, 64)
        passed = np.average(self.passed(frequency), weights=np.sin(np.pi * frequency) ** 4)
        photons = np.average(self._photon_share(expected), weights=self.variance(expected))
        return fine / float(1 - photons * (1 - passed))

    def draw_around(self, line_integrals: Array, count: int, rng: np.random.Generator) -> Array:
        """Draw noise (draw, view, channel) for one slice's expected line integrals."""
        unit = rng.standard_normal((count, *line_integrals.shape), np.float32)
        if np.any(self.spectrum != 1):
            share = self._photon_share(line_integrals)
            electronic = np.sqrt(1 - share) * rng.standard_normal(unit.shape, np.float32)
            unit = np.sqrt(share) * self._blurred(unit) + electronic
        return np.sqrt(self.variance(line_integrals)) * unit

    def draw_rays(self, sinogram: Array, count: int, rng: np.random.Generator) -> Array:
        """Draw fresh noise (draw, view, channel) like that in one slice's noisy sinogram."""
        return self.draw_around(blurred(sinogram, 1.0), count, rng)

    def draw_images(
        self, sinogram: Array, physics: Projector, count: int, rng: np.random.Generator
    ) -> Array:
        """Draw fresh noise (draw, row, column) like that in one slice's plain reconstruction."""
        return physics.fbp(self.draw_rays(sinogram, count, rng))

    def _photon_share(self, line_integrals: Array) -> Array:
        counts = np.maximum(self.counts(line_integrals), 1)
        return (counts / (counts + self.electronic_variance)).astype(np.float32)

    def passed(self, frequency: NDArray[np.floating]) -> NDArray[np.float64]:
        """Interpolate the spectrum at these frequencies, in cycles a channel."""
        spectrum = np.atleast_1d(self.spectrum)
        steps = np.linspace(0, 0.5, spectrum.shape[-1])
        return np.apply_along_axis(lambda one: np.interp(frequency, steps, one), -1, spectrum)

    def _blurred[Float: np.floating](self, noise: NDArray[Float]) -> NDArray[Float]:
        channels = noise.shape[-1]
        gain = np.sqrt(self.passed(fft.rfftfreq(channels))).astype(noise.dtype)
        return fft.irfft(gain * fft.rfft(noise), channels)
