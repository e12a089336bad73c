"""The geometry of a scan: the paths of its rays, and the grid of its image.

The conventions are ASTRA's. An image is indexed (row, column), with x to the right, y upwards
and the rotation axis at its centre. A sinogram is indexed (view, channel). At angle t the
channels run along (cos t, sin t) and the rays along (-sin t, cos t). Lengths are in millimetres
and attenuation in 1/mm, so line integrals have no unit.
"""

import math
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from frequencyct.physics.placement import to_host

Array = NDArray[np.float32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, repr=False)
class Geometry:
    """A fan beam or a parallel beam, and the square grid it is reconstructed on.

    The rotation axis goes through the middle of that grid.

    Args:
        beam: `parallel` or `fan`.
        angles_deg: The angle of each view in degrees, in the order of the turn.
        channels: The number of the detector's channels.
        channel_mm: Their spacing along the detector.
        pixels: The number of pixels on a side of the image.
        pixel_mm: The side of a pixel.
        source_axis_mm: A fan beam's distance from the source to the rotation axis.
        source_detector_mm: Its distance from the source to the detector.
        axis_offset: How many channels the axis lies beyond the middle of the detector.
        detector: `flat`, or `arc` for one that curves around the source.
        overhang: How many channels the object reaches beyond the ends of the detector.

    Example:
        >>> from frequencyct import Geometry
        >>> Geometry("parallel", range(180), channels=64, channel_mm=0.5, pixels=64, pixel_mm=0.5)
        <Geometry: parallel, 180 views from 0° to 179°, channels=64, channel_mm=0.5, pixels=64,
         pixel_mm=0.5>
    """

    beam: Literal["fan", "parallel"]
    angles_deg: tuple[float, ...]
    channels: int
    channel_mm: float
    """The spacing of the channels, measured along the detector."""
    pixels: int
    pixel_mm: float
    source_axis_mm: float = 0.0
    source_detector_mm: float = 0.0
    axis_offset: float = 0.0
    """The offset of the centre of rotation from the middle of the detector, in channels."""
    detector: Literal["flat", "arc"] = "flat"
    """An arc has the source at its centre, so that its channels span equal angles."""
    overhang: int = 0
    """How many channels the object is taken to reach beyond the ends of the detector."""

    def __post_init__(self) -> None:
        angles = to_host(self.angles_deg)
        if angles.ndim != 1 or angles.dtype.kind not in "iuf":
            raise ValueError("angles_deg must be a list or an array with one number for each view")
        object.__setattr__(self, "angles_deg", tuple(angles.astype(float).tolist()))
        if not isinstance(self.channels, Integral) or not isinstance(self.pixels, Integral):
            raise ValueError("channels and pixels must be whole numbers")
        if self.beam not in ("fan", "parallel"):
            raise ValueError(f"the beam must be 'fan' or 'parallel', not {self.beam!r}")
        if self.detector not in ("flat", "arc"):
            raise ValueError(f"the detector must be 'flat' or 'arc', not {self.detector!r}")
        if self.detector == "arc" and self.beam != "fan":
            raise ValueError("only a fan beam can have an arc for its detector")
        if not 0 <= self.overhang <= self.channels:
            raise ValueError("the overhang must lie between zero and the number of channels")
        if min(self.views, self.channels, self.pixels) < 2:
            raise ValueError("a geometry needs at least two views, channels and pixels")
        if not (0 < self.channel_mm < math.inf and 0 < self.pixel_mm < math.inf):
            raise ValueError("the channel and pixel sizes must be positive")
        if not np.isfinite([*self.angles_deg, self.axis_offset]).all():
            raise ValueError("the angles and the axis offset must be finite")
        if self.beam == "fan":
            radius = self.pixels * self.pixel_mm / 2
            if not radius < self.source_axis_mm <= self.source_detector_mm < math.inf:
                raise ValueError(
                    f"the source ({self.source_axis_mm:g} mm from the axis) must lie outside the "
                    f"field of view (radius {radius:g} mm), and the detector "
                    f"({self.source_detector_mm:g} mm from the source) beyond the axis"
                )
            if np.abs(self.fan_angles).max() >= np.pi / 2:
                raise ValueError("the arc spans 180° or more: its channels are too wide")

    def __repr__(self) -> str:
        first, *_, last = self.angles_deg
        values = ((field, getattr(self, field.name)) for field in fields(self)[2:])
        rest = ", ".join(f"{field.name}={x}" for field, x in values if x != field.default)
        return f"<Geometry: {self.beam}, {self.views} views from {first:g}° to {last:g}°, {rest}>"

    @property
    def views(self) -> int:
        return len(self.angles_deg)

    @property
    def angles(self) -> NDArray[np.float64]:
        """The angle of each view, in radians."""
        return np.deg2rad(self.angles_deg)

    @property
    def axis_channel_mm(self) -> float:
        """The channel pitch, scaled to the rotation axis."""
        if self.beam == "parallel":
            return self.channel_mm
        return self.channel_mm * self.source_axis_mm / self.source_detector_mm

    @property
    def axis_channel(self) -> float:
        """The fractional channel on which the rotation axis projects."""
        return (self.channels - 1) / 2 + self.axis_offset

    @property
    def positions_mm(self) -> NDArray[np.float64]:
        """Each channel's position along a detector of the same shape through the rotation axis."""
        return (np.arange(self.channels) - self.axis_channel) * self.axis_channel_mm

    @property
    def divergence(self) -> float:
        """The reciprocal of the distance from source to axis, which is zero for a parallel beam."""
        return 1 / self.source_axis_mm if self.beam == "fan" else 0.0

    @property
    def fan_angles(self) -> NDArray[np.float64]:
        """The angle in radians between each channel's ray and the ray through the axis."""
        spread = self.positions_mm * self.divergence
        return spread if self.detector == "arc" else np.arctan(spread)

    @property
    def distances_mm(self) -> NDArray[np.float64]:
        """The signed distance at which each channel's ray passes the rotation axis."""
        if self.beam == "parallel":
            return self.positions_mm
        return self.source_axis_mm * np.sin(self.fan_angles)

    @property
    def full_turn(self) -> bool:
        """Whether the views go once round, so that the last adjoins the first."""
        step = np.median(np.diff(self.angles_deg))
        end = self.angles_deg[-1] + step - self.angles_deg[0]
        return bool(abs(abs(end) - 360) < 0.5 * abs(step))


def even_angles(views: int, arc_deg: float = 360.0) -> tuple[float, ...]:
    """Return evenly spaced angles in degrees, starting at zero and excluding the end of the arc."""
    return tuple((np.arange(views) * arc_deg / views).tolist())


def covering_geometry(
    pixels: int,
    pixel_mm: float,
    *,
    beam: Literal["fan", "parallel"] = "fan",
    views: int = 1440,
    channels: int = 720,
    source_axis_mm: float = 595.0,
    source_detector_mm: float = 1085.6,
    margin: float = 0.01,
) -> Geometry:
    """Return a full-turn geometry whose detector spans the inscribed circle plus a margin."""
    radius = pixels * pixel_mm / 2
    if beam == "parallel":
        pitch = 2 * radius * (1 + margin) / channels
        return Geometry(beam, even_angles(views), channels, pitch, pixels, pixel_mm)
    if radius >= source_axis_mm:
        raise ValueError(f"an image {2 * radius:g} mm wide does not fit inside the source's orbit")
    half_width = source_detector_mm * math.tan(math.asin(radius / source_axis_mm))
    pitch = 2 * half_width * (1 + margin) / channels
    distances = source_axis_mm, source_detector_mm
    return Geometry(beam, even_angles(views), channels, pitch, pixels, pixel_mm, *distances)


def ray_lines(geometry: Geometry) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the angles (view, channel) and distances (channel) that define the rays.

    Each ray is the line x cos(angle) + y sin(angle) = distance.
    """
    return geometry.angles[:, None] - geometry.fan_angles, geometry.distances_mm


def inscribed_circle(pixels: int) -> NDArray[np.bool_]:
    """Return a mask of the pixels whose centres lie in the image's inscribed circle."""
    squares = (np.arange(pixels) - (pixels - 1) / 2) ** 2
    return squares <= (pixels / 2) ** 2 - squares[:, None]
