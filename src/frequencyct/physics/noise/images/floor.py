"""Deciding how much of the power in an image's quietest patches is noise, ring by ring.

Anatomy only ever adds power, so the level at which the quietest patches gather is an upper bound on
the noise. A texture could make such a floor too. So the floor is believed only as far as it does
what a texture would not: it goes on through the air, or it does not fall towards finer detail.
Where it does neither, no noise is found, and the image is left as it is.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from frequencyct.physics.geometry import Mask
from frequencyct.physics.noise.images.patches import Values

_FEWEST_PATCHES = 12
_LOWEST_RING = 2  # Below this ring, even flat tissue holds more anatomy than noise.
_MIDDLE = slice(_LOWEST_RING + 1, -2)
_OVER_AIR = 1.8
"""A denoiser does harm only if it is told of over twice the noise power that there is."""


class Floor(NamedTuple):
    power: Values
    """The noise power in each ring."""
    plain: float
    """How sure it is, from 0 to 1, that the noise's spectrum alone tells it from anatomy."""


class Quiet(NamedTuple):
    """The quietest of a group of patches."""

    level: Values
    """Their power in each ring."""
    gathered: Values
    """How sure it is, in each ring, that the level is a floor and not the end of a long tail."""
    kurtosis: float
    patches: int


def _sure(value: Values | float, doubtful: float, sure: float) -> Values:
    """Return a belief that grows from 0 to 1 as the value goes from `doubtful` to `sure`."""
    return np.clip((np.asarray(value) - doubtful) / (sure - doubtful), 0, 1)


def _quiet(powers: Values, kurtosis: Values, scatter: Values) -> Quiet | None:
    """Climb, in each ring of (patch, ring), to the first level at which many patches gather."""
    if len(powers) < _FEWEST_PATCHES:
        return None
    shape, limit = scatter**-2, 1 + scatter
    kept_mean = special.gammainc(shape + 1, shape * limit) / special.gammainc(shape, shape * limit)
    level = np.quantile(powers, 0.05, 0) / (1 - scatter) + 1e-30
    for _ in range(4):
        level = np.mean(powers, 0, where=powers <= limit * level) / kept_mean + 1e-30
    at, near = powers <= limit * level, powers <= 3 * limit * level
    gathered = _sure(at.mean(0), 0.15, 0.28) * _sure(at.sum(0) / near.sum(0), 0.45, 0.55)
    quietest = at[:, len(level) // 2]
    return Quiet(level, gathered, float(np.median(kurtosis[quietest])), int(quietest.sum()))


def _seen_in_air(solid: Quiet, air: Quiet) -> Values:
    """Believe a floor in clean air, or a floor in tissue that the lungs are like."""
    ratio, gathered = (air.level / solid.level)[_MIDDLE], air.gathered[_MIDDLE].mean()
    # Air that is no quieter than tissue may be lung, and must show its floor more plainly.
    least = 0.1 + 0.5 * float(_sure(ratio[0], 0.8, 1.1))
    clean = _sure(abs(air.kurtosis - 2.8), 0.9, 0.5) * _sure(gathered, least, least + 0.3)
    alike = _sure(ratio.max(), 3.5, 2.5) * _sure(ratio.max() / ratio.min(), 2.5, 1.8)
    fine = np.arange(len(air.level)) > _LOWEST_RING
    return np.maximum(clean * _sure(np.median(ratio), 5, 3), alike * solid.gathered * fine)


def _level_spectrum(quiet: Quiet) -> Values:
    """Believe the rings from which the spectrum stays level or rises, as no anatomy's does.

    The tail that sharp edges leave is level too, but faint. A foam of two values is not Gaussian.
    A few patches may show any spectrum by chance.
    """
    level, ring = quiet.level, np.arange(len(quiet.level))
    further = np.maximum.accumulate(np.r_[level[2:-1], 0, 0, 0][::-1])[::-1]
    belief = _sure(further / level, 0.7, 0.9) * _sure(further / level[1], 0.08, 0.2)
    belief[:_LOWEST_RING] = 0, _sure(level[2:].max() / level[1], 0.95, 1.1)
    belief = np.maximum.accumulate(belief**2 * (ring < len(ring) * 0.6))
    gaussian = _sure(quiet.kurtosis, 2.3, 2.55) * _sure(quiet.kurtosis, 4.2, 3.6)
    return belief * quiet.gathered * gaussian * _sure(quiet.patches, 60, 150)


def noise_floor(powers: Values, in_air: Mask, kurtosis: Values, scatter: Values) -> Floor:
    """Find the noise, given each patch's power (patch, ring) and which patches lie in air."""
    air, solid = (_quiet(powers[group], kurtosis[group], scatter) for group in (in_air, ~in_air))
    quiet = solid or air
    if quiet is None:
        return Floor(np.zeros_like(scatter), 0.0)
    level = _level_spectrum(quiet)
    power = level * quiet.level
    if air and solid:
        # Air has no anatomy, so its spectrum is the truer one.
        over_air = max(_OVER_AIR, 1.1 * (solid.level / air.level)[_MIDDLE].min())
        bound = np.minimum(solid.level, _OVER_AIR * air.level)
        power = np.maximum(power.clip(max=over_air * air.level), _seen_in_air(solid, air) * bound)
    power[:_LOWEST_RING] = 0
    # The ramp filter makes noise power proportional to frequency, and a kernel only dims the top.
    for ring in reversed(range(len(power) - 1)):
        implied = power[ring + 1] * (ring + 1) / (ring + 2)
        power[ring] = max(power[ring], min(implied, quiet.level[ring]))
    return Floor(power, float(np.sqrt(level[_LOWEST_RING + 1])))
