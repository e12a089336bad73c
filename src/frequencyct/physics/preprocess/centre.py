"""Finding a measured scan's centre of rotation, and checking its angles."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize

from frequencyct.physics.blurs import averaged, bell, correlated
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.preprocess.coverage import span_deg
from frequencyct.physics.projection.redundancy import goes_round, usual_step

_CLEARLY_BETTER = 0.7  # A rival's mismatch, over that of the stated angles.
_DISAGREEING = 0.1
_UNPAIRED = 1e6  # The mismatch where no ray has an opposite.
_END_VIEWS = 192


def find_centre(sinogram: Array, geometry: Geometry) -> float:
    """Return the centre of rotation as a fractional channel, counted from zero."""
    if geometry.beam == "parallel" and not goes_round(geometry):
        return _centre_of_half_turn(sinogram, geometry)
    return _OppositeRays(sinogram, geometry).best()[0]


def check_angles(sinogram: Array, geometry: Geometry, centre: float | None) -> None:
    """Refuse a fan-beam scan that turned the other way, or further, than its angles say.

    A parallel beam's data cannot tell its direction: the other one only mirrors its image.
    """
    if geometry.beam != "fan":
        return
    rivals = {-1.0: "the other way: negate its angles"}
    if not goes_round(geometry):
        full = 360 / span_deg(geometry) * (1 - 1 / geometry.views)
        rivals |= dict.fromkeys((full, -full), "a full circle: check its angles")
    stated, *others = (
        _OppositeRays(sinogram, replace(geometry, angles_deg=tuple(angles))).best(centre)[1]
        for angles in np.outer([1, *rivals], geometry.angles_deg)
    )
    if min(others) < _CLEARLY_BETTER * stated:
        how = list(rivals.values())[np.argmin(others)]
        raise ValueError(f"opposite rays agree far better if the scan turned {how}")


def opposite_rays_disagree(sinogram: Array, geometry: Geometry) -> bool:
    """Return whether a full turn's opposite rays differ by more than noise usually makes them."""
    if not goes_round(geometry):
        return False
    return _OppositeRays(sinogram, geometry).mismatch(geometry.axis_channel, 360) > _DISAGREEING


def _centre_of_half_turn(sinogram: Array, geometry: Geometry) -> float:
    """Find the centre of rotation from half a turn, by Vo's method.

    See Vo, Drakopoulos, Atwood and Reinhard, Optics Express 22, 19078 (2014).
    """
    from algotom.prep.calculation import find_center_vo, fine_search_cor

    turned = np.abs(np.unwrap(geometry.angles_deg, period=360) - geometry.angles_deg[0])
    # The method takes the views to be evenly spaced.
    even = np.linspace(0, 180, int(np.sum(turned < 180)), endpoint=False)
    nearest = np.interp(even, turned, range(len(turned))).round().astype(int)
    half, factor = sinogram[nearest], max(geometry.channels // 128, 1)
    # Searching the wide range at full size would take many seconds.
    fewer = np.linspace(0, len(half) - 1, len(half) // max(len(half) // 256, 1)).round().astype(int)
    coarse = averaged(half, len(half) // 256 | 1, 1)[fewer]
    coarse = ndimage.uniform_filter1d(coarse, factor, axis=1)[:, factor // 2 :: factor]
    middle, reach = coarse.shape[1] // 2, coarse.shape[1] // 4 + 2
    rough = find_center_vo(coarse, middle - reach, middle + reach, 0.5, 1, ncore=1)
    near = round(_confirmed(rough, coarse) * factor + (factor - 1) / 2)
    ends = _both_ends(half)
    ratio, limits = 0.5 * len(ends) / len(half), (near - 2 * factor, near + 2 * factor)
    # Half a channel needs no interpolation, which takes most of the time.
    close = find_center_vo(ends, *limits, 0.5, radius=2, ratio=ratio, ncore=1)
    return float(fine_search_cor(ends, close, 0.25, 0.25, ratio, ncore=1))


def _both_ends(half_turn: Array) -> Array:
    """Fade a long half turn's first views into its last.

    Only those lie at the seam between a half turn and its mirror image, which Vo's method looks at.
    """
    if len(half_turn) <= 2 * _END_VIEWS:
        return half_turn
    share = (
        np.sin(np.pi / 2 * np.linspace(-0.5, 1.5, _END_VIEWS, dtype="f").clip(0, 1))[:, None] ** 2
    )
    return (1 - share) * half_turn[:_END_VIEWS] + share * half_turn[-_END_VIEWS:]


def _confirmed(centre: float, half_turn: Array) -> float:
    """Return this centre, unless the last view mirrors the first far better about another.

    Vo's method can be drawn to empty channels when a small object lies far off the middle.
    """
    first, last = ndimage.gaussian_filter1d(half_turn[[0, -1]], 1.0)
    least, count = 1e-3 * first.var() + 1e-30, len(first)

    def mismatch(doubled: int) -> float:
        shared = np.arange(max(doubled - count + 1, 0), min(doubled + 1, count))
        there, back = first[shared], last[doubled - shared]
        return float((np.mean((there - back) ** 2) + least) / (there.var() + least))

    best = min(range(count // 4, 2 * count - 1 - count // 4), key=mismatch)
    near = int(np.clip(round(2 * centre), 2, 2 * count - 4))
    return (
        best / 2 if mismatch(best) < 0.1 * min(map(mismatch, range(near - 2, near + 3))) else centre
    )


class _OppositeRays:
    """The pairs of rays that measured one line from its two ends, if the centre is right."""

    def __init__(self, sinogram: Array, geometry: Geometry) -> None:
        self.geometry = geometry
        angles, first = np.unique(np.mod(geometry.angles_deg, 360), return_index=True)
        steps = np.diff(angles, append=angles[0] + 360)
        # The blur keeps interpolation's own smoothing of noise from favouring any position.
        blur = np.clip(np.divide(sinogram.shape, (400, 300)), 1.5, None)
        smooth = correlated(sinogram[first], bell(blur[0]), bell(blur[1]), ("wrap", "edge"))
        self.smooth, self.least = np.vstack([smooth, smooth[:1]]), 1e-5 * smooth.var() + 1e-30
        self.turn = np.append(angles, angles[0] + 360)
        _, gap = usual_step(np.deg2rad(steps))
        sound = ~ndimage.maximum_filter1d(gap, 2 * round(2 * blur[0]) + 1, mode="wrap")
        self.sound = np.append(sound, sound[0])
        """The views that are not blurred across a gap."""

    def mismatch(self, centre: float, views: int) -> float:
        """Return the pairs' mean squared difference over their variance.

        Empty margins agree for any centre, but have no variance either. So they give one or more.
        """
        g, turn = self.geometry, self.turn
        reach = np.arange(1, min(centre, g.channels - 1 - centre))
        reach = np.r_[-reach, reach]
        spread = reach * g.axis_channel_mm * g.divergence
        fan = np.rad2deg(spread if g.detector == "arc" else np.arctan(spread))
        chosen = np.flatnonzero(self.sound[:-1])
        chosen = chosen[:: max(len(chosen) // (views if self.sound.all() else 4 * views), 1), None]
        opposite = (turn[chosen] + 180 - 2 * fan - turn[0]) % 360 + turn[0]
        rows = np.interp(opposite, turn, np.arange(len(turn)))
        paired = self.sound[rows.astype(int)]
        if not paired.any():
            return _UNPAIRED
        there, back = (
            ndimage.map_coordinates(
                self.smooth, np.array(np.broadcast_arrays(*at))[:, paired], order=1
            )
            for at in ((chosen, centre + reach), (rows, centre - reach))
        )
        return float((np.mean((there - back) ** 2) + self.least) / (there.var() + self.least))

    def best(self, near: float | None = None) -> tuple[float, float]:
        """Return the centre at which the pairs agree best, and their mismatch there."""
        channels = self.geometry.channels
        step = max(channels / 256, 1)
        if near is None:
            margin = max((0.02 if goes_round(self.geometry) else 0.24) * channels, 3)
            trials = np.arange(margin, channels - 1 - margin, step)
            near = min(trials, key=lambda trial: self.mismatch(trial, 32))
        best = optimize.minimize_scalar(
            self.mismatch,
            args=(360,),
            bounds=(near - step, near + step),
            options={"xatol": 0.01},
        )
        return round(float(best.x), 2), float(best.fun)
