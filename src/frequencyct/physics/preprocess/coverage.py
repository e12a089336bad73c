"""Which views of a measured scan are used, and whether they are enough for FBP."""

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.geometry import Geometry
from frequencyct.physics.projection.redundancy import (
    goes_round,
    redundancy_weights,
)

_SLACK_DEG = 3.0
_MOST_MISSING_DEG = 30.0


def usable_views(angles_deg: NDArray[np.float64], beam: str) -> NDArray[np.intp]:
    """Return the views' indices in order of angle, dropping a last view that repeats the first."""
    order = np.argsort(angles_deg if angles_deg[-1] >= angles_deg[0] else -angles_deg, stable=True)
    span = np.ptp(angles_deg)
    turns = (360,) if beam == "fan" else (180, 360)
    repeated = any(abs(span - turn) < 0.25 * span / len(order) for turn in turns)
    return order[:-1] if repeated else order


def span_deg(geometry: Geometry) -> float:
    """Return the shortest arc of the circle that holds all of the views."""
    angles = np.sort(np.mod(geometry.angles_deg, 360))
    return float(360 - np.diff(angles, append=angles[0] + 360).max())


def check_span(geometry: Geometry) -> None:
    """Refuse a scan that did not turn far enough to measure every line through the image."""
    inside = np.abs(geometry.distances_mm) <= geometry.pixels * geometry.pixel_mm / 2
    needed = 180 + 2 * np.rad2deg(np.abs(geometry.fan_angles[inside]).max(initial=0))
    span = span_deg(geometry)
    if geometry.views < 8 or span < needed - max(_SLACK_DEG, 3 * span / geometry.views):
        kind = "half a turn" if geometry.beam == "parallel" else "half a turn plus the fan"
        raise ValueError(
            f"its {geometry.views} views span {span:.4g}°, and it needs {needed:.0f}° ({kind}), "
            "with angles in degrees; limited-angle scans are not supported"
        )


def check_coverage(geometry: Geometry) -> float:
    """Refuse a scan that FBP would reconstruct wrongly, and return the degrees that it lacks."""
    place = f"the rotation centre, channel {geometry.axis_channel:.1f} of {geometry.channels}, is"
    if not 1 <= geometry.axis_channel <= geometry.channels - 2:
        raise ValueError(f"{place} not on the detector")
    if abs(geometry.axis_offset) > geometry.channels / 4 and not goes_round(geometry):
        raise ValueError(
            f"{place} outside the detector's middle half; an offset (half-acquisition) scan needs "
            f"a full turn, and its views span {span_deg(geometry):.4g}°"
        )
    missing = redundancy_weights(geometry).missing_deg
    if missing > _MOST_MISSING_DEG + 1e-3:
        raise ValueError(
            f"its {geometry.views} usable views leave {missing:.0f}° unmeasured, and at most "
            f"{_MOST_MISSING_DEG:.0f}° can be bridged; limited-angle scans are not supported"
        )
    return missing if missing > _SLACK_DEG else 0.0


def gap_caution(missing_deg: float) -> str:
    return f"no view covers {missing_deg:.0f}° of the turn, so the images have streaks"
