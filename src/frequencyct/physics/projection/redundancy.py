"""How much each ray counts in FBP, given that some lines are measured twice and some never.

The ray at view angle t and fan angle f measures the same line as its opposite, at t + π - 2f and
-f. Each ray has a confidence, which falls smoothly to zero where the views or an offset detector
end, and the two share their line in proportion to it. This is the scheme of Noo, Defrise,
Clackdoyle and Kudo, Phys. Med. Biol. 47, 2525 (2002), extended to offset detectors and to gaps.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.geometry import Geometry, Mask

Values = NDArray[np.float64]

_OFFSET_AXIS = 0.05
_GAP_STEPS = 3.5  # A gap is a step between views that is over this many times the usual one.
_TAPER, _WIDEST_BETWEEN = np.deg2rad(20), np.deg2rad(3)
_CHANNEL_TAPER = 0.15  # Of the channels.
_IN_GAP, _BEYOND_THE_END = 1e-4, 1e-8  # Confidences: a gap is bridged sooner than the scan's end.


class Weights(NamedTuple):
    rays: Values
    """Each ray's weight (view, channel), in radians."""
    missing_deg: float
    """The range of directions in which no ray measured the lines of a quarter of the channels."""


def usual_step(steps: Values) -> tuple[float, Mask]:
    """Return the usual step between views on a circle, in radians, and which steps are gaps.

    Views may come in tight clusters, as opposite or repeated ones do. The usual step is then the
    one between the clusters, which makes up most of the arc.
    """
    ordered = np.sort(steps)
    arcs = np.cumsum(ordered[:-1] if len(steps) > 1 else ordered)
    between = min(ordered[np.searchsorted(arcs, arcs[-1] / 2)], _WIDEST_BETWEEN)
    step = float(max(np.quantile(steps, 0.75, method="lower"), between))
    return step, steps > _GAP_STEPS * step


class _Turn:
    """The distinct angles of a scan's views on a circle, and the gaps that they leave."""

    def __init__(self, angles: Values, period: float) -> None:
        turns = np.round(angles / period % 1, 6) % 1
        distinct, self.which, self.repeats = np.unique(
            turns, return_inverse=True, return_counts=True
        )
        self.period, self.angles = period, distinct * period
        steps = np.diff(self.angles, append=self.angles[0] + period)
        self.step, wide = usual_step(steps)
        self.gaps = list(
            zip(self.angles[wide] + self.step / 2, steps[wide] - self.step, strict=True)
        )
        """The angle at which each gap starts, and its width."""
        steps[wide] = self.step
        self.widths = (steps + np.roll(steps, 1)) / 2

    def confidence(self, angles: Values) -> Values:
        trust = np.ones(np.shape(angles))
        for start, width in self.gaps:
            past = (angles - start) % self.period
            distance = np.minimum(past - width, self.period - past)
            least = _BEYOND_THE_END if width > self.period / 8 else _IN_GAP
            trust = np.minimum(trust, least + _rise(distance / min(_TAPER, 2 * width)))
        return trust

    def beside(self, edge: float, way: int, reach: float) -> Values:
        """Return shares that sum to one, for the views on one side of a gap's edge."""
        distance = (way * (self.angles - edge)) % self.period
        shares = self.widths * (1 - distance / reach).clip(0)
        return shares / shares.sum()


def _rise(share: Values) -> Values:
    return np.sin(np.pi / 2 * share.clip(0, 1)) ** 2


def goes_round(geometry: Geometry) -> bool:
    """Return whether the views cover a full turn, apart from gaps."""
    turn = _Turn(geometry.angles, 2 * np.pi)
    return all(width <= np.pi / 4 for _, width in turn.gaps)


def has_offset_axis(geometry: Geometry) -> bool:
    """Return whether the axis is over a twentieth of the channels from the detector's middle."""
    return abs(geometry.axis_offset) > _OFFSET_AXIS * geometry.channels


def sees_further_on_one_side(geometry: Geometry) -> bool:
    """Return whether a full turn's longer side of the detector stands in for its shorter one.

    Where the object is wider than both, a small offset gains too little to be worth its seam.
    """
    gains = has_offset_axis(geometry) or (abs(geometry.axis_offset) > 2 and not geometry.overhang)
    return gains and goes_round(geometry)


def _channel_confidence(geometry: Geometry) -> tuple[Values, Values]:
    """Return the confidence of each channel, and that of its mirror image about the axis."""
    if not sees_further_on_one_side(geometry):
        return np.ones(geometry.channels), np.ones(geometry.channels)
    offset = geometry.axis_offset
    short = geometry.channels / 2 - abs(offset)
    towards_the_end = np.sign(offset) * (np.arange(geometry.channels) - geometry.axis_channel)
    taper = min(2 * short, 2 * abs(offset), _CHANNEL_TAPER * geometry.channels)
    return _rise((short - towards_the_end) / taper), _rise((short + towards_the_end) / taper)


def redundancy_weights(geometry: Geometry) -> Weights:
    """Weigh the rays so that every line counts once.

    The weight of lines that no ray measured goes to the views on either side of their gap.
    """
    paired = geometry.beam == "fan" or sees_further_on_one_side(geometry)
    turn = _Turn(geometry.angles, 2 * np.pi if paired else np.pi)
    near, far = _channel_confidence(geometry)

    def shares(angles: Values) -> Values:
        if not paired:  # On a circle of half a turn, opposite views coincide.
            return np.ones((len(angles), geometry.channels))
        if has_offset_axis(geometry) and goes_round(geometry):
            # The seam must stay smooth, so no opposite ray makes up for a gap.
            return np.tile(near / (near + far), (len(angles), 1))
        own = turn.confidence(angles)[:, None] * near
        return own / (
            own + turn.confidence(angles[:, None] + np.pi - 2 * geometry.fan_angles) * far
        )

    weights, missing = shares(turn.angles) * turn.widths[:, None], np.zeros(geometry.channels)
    for start, width in turn.gaps:
        count = min(int(np.ceil(width / 2 / turn.step)), 256)
        inwards = (np.arange(count) + 0.5) * width / 2 / count
        for edge, way in (start, -1), (start + width, 1):
            lost = shares(edge - way * inwards).sum(0) * width / 2 / count
            weights += np.outer(turn.beside(edge, way, max(min(width, _TAPER), turn.step)), lost)
            missing += lost
    return Weights(
        (weights / turn.repeats[:, None])[turn.which], float(np.rad2deg(np.quantile(missing, 0.75)))
    )
