"""Finding a measured scan's centre of rotation."""

import warnings
from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.preprocess.coverage import covers


def find_centre(sinogram: Array, geometry: Geometry) -> float:
    """Return the centre of rotation as a fractional channel, counted from zero."""
    if np.ptp(sinogram) == 0:
        return (geometry.channels - 1) / 2
    if not covers(geometry, 360):
        return _centre_of_half_turn(sinogram, geometry)
    centre, mismatch = _centre_of_full_turn(sinogram, geometry)
    if geometry.beam == "fan":
        backwards = replace(geometry, angles_deg=tuple(-a for a in geometry.angles_deg))
        if _centre_of_full_turn(sinogram, backwards)[1] < mismatch / 2:
            raise ValueError(
                "opposite rays agree far better if the scan turned the other way: negate its "
                "angles, or give the rotation centre to keep them"
            )
    return centre


def _centre_of_half_turn(sinogram: Array, geometry: Geometry) -> float:
    """Find the centre of rotation from half a turn, by Vo's method.

    See Vo, Drakopoulos, Atwood and Reinhard, Optics Express 22, 19078 (2014).
    """
    from algotom.prep.calculation import find_center_vo

    turned = np.abs(np.subtract(geometry.angles_deg, geometry.angles_deg[0]))
    half, factor = sinogram[turned < 180], max(geometry.channels // 128, 1)
    # Searching the wide range at full size would take many seconds.
    coarse = ndimage.uniform_filter1d(half, factor, axis=1)[:, factor // 2 :: factor]
    middle, reach = coarse.shape[1] // 2, coarse.shape[1] // 4 + 2
    with warnings.catch_warnings(action="ignore"):  # check_coverage reports an end of the range.
        rough = find_center_vo(coarse, middle - reach, middle + reach, 0.5, 1, ncore=1)
        near = round(rough * factor + (factor - 1) / 2)
        return float(find_center_vo(half, near - 2 * factor, near + 2 * factor, radius=2, ncore=1))


def _centre_of_full_turn(sinogram: Array, geometry: Geometry) -> tuple[float, float]:
    """Return the centre at which opposite rays along a line agree best, and their mismatch."""
    channels = geometry.channels
    angles, first = np.unique(np.mod(geometry.angles_deg, 360), return_index=True)
    # The blur keeps interpolation's own smoothing of noise from favouring any position.
    smooth = ndimage.gaussian_filter(sinogram[first], 1.5, mode=("wrap", "nearest"))
    smooth = np.vstack([smooth, smooth[:1]])
    turn = np.append(angles, angles[0] + 360)

    def mismatch(centre: float, views: int) -> float:
        reach = np.arange(1, min(centre, channels - 1 - centre))
        reach = np.r_[-reach, reach]
        fan = np.rad2deg(np.arctan(reach * geometry.axis_channel_mm * geometry.divergence))
        chosen = np.arange(0, len(angles), max(len(angles) // views, 1))[:, None]
        opposite = (angles[chosen] + 180 - 2 * fan - turn[0]) % 360 + turn[0]
        rows = chosen, np.interp(opposite, turn, np.arange(len(turn)))
        there, back = (
            ndimage.map_coordinates(
                smooth, np.broadcast_arrays(row, centre + side * reach), order=1
            )
            for row, side in zip(rows, (1, -1), strict=True)
        )
        return float(np.mean((there - back) ** 2) / (there.var() + 1e-2 * smooth_variance))

    smooth_variance = float(smooth.var())
    step = max(channels / 256, 1)
    trials = np.arange(max(0.05 * channels, 2), min(0.95 * channels, channels - 3), step)
    scores = [mismatch(trial, 32) / _evidence(smooth, trial) for trial in trials]
    near = trials[np.argmin(scores)]
    best = optimize.minimize_scalar(
        mismatch, bounds=(near - step, near + step), args=(360,), options={"xatol": 0.01}
    )
    return round(float(best.x), 2), float(best.fun)


def _evidence(sinogram: Array, centre: float) -> float:
    """Return the variance of the channels that a trial centre compares.

    It measures how much of the object they cover, since empty margins agree for any centre.
    """
    reach = min(centre, sinogram.shape[1] - 1 - centre)
    rows = sinogram[:: max(len(sinogram) // 32, 1)]
    return float(rows[:, round(centre - reach) : round(centre + reach) + 1].var()) + 1e-12
