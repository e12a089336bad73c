"""Which views of a measured scan are used, and whether they are enough for FBP."""

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.geometry import Geometry


def usable_views(angles_deg: NDArray[np.float64], beam: str) -> NDArray[np.intp]:
    """Return the views' indices in order of angle, dropping a last view that repeats the first."""
    order = np.argsort(angles_deg if angles_deg[-1] >= angles_deg[0] else -angles_deg, stable=True)
    span = np.ptp(angles_deg)
    turns = (360,) if beam == "fan" else (180, 360)
    repeated = any(abs(span - turn) < 0.25 * span / len(order) for turn in turns)
    return order[:-1] if repeated else order


def covers(geometry: Geometry, period: float) -> bool:
    angles = np.unique(np.round(np.mod(geometry.angles_deg, period), 3))
    gaps = np.diff(angles, append=angles[0] + period)
    return len(angles) >= 8 and gaps.max() <= max(3, 3 * period / len(angles))


def check_coverage(geometry: Geometry) -> None:
    """Refuse a scan that FBP would reconstruct wrongly."""
    span = f"its {geometry.views} views span {np.ptp(geometry.angles_deg):.4g}°"
    if geometry.beam == "fan" and not covers(geometry, 360):
        raise ValueError(
            f"{span} or leave a gap; fan-beam short scans and limited angles are not supported, "
            "only a full turn, with angles in degrees"
        )
    if not covers(geometry, 180):
        raise ValueError(
            f"{span} or leave a gap; limited-angle scans are not supported, only half a turn or "
            "more, with angles in degrees"
        )
    if abs(geometry.axis_offset) > geometry.channels / 4:
        raise ValueError(
            f"the rotation centre, channel {geometry.axis_channel:.1f} of {geometry.channels}, is "
            "outside the detector's middle half; offset (half-acquisition) scans are not supported"
        )
