"""Reconstructing a scan with too few views without the streaks that FBP gives it."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.projection.backends import projector

_WIDEST_GAP, _FILLED_GAP = 3.0, 2.5  # Between views at the image's rim, in pixels or channels.
_MOST_FACTOR = 8


class FilledViews:
    """FBP with views interpolated between the measured ones, if those are even and far apart.

    A lone missing view is bridged, and a wider gap is not.
    """

    def __init__(self, geometry: Geometry, device: str) -> None:
        self._plain = self._filled = projector(geometry, device)
        steps = np.diff(geometry.angles_deg)
        step = np.median(steps)
        rim = geometry.pixels / 2 * min(geometry.pixel_mm / geometry.axis_channel_mm, 1)
        gap = np.deg2rad(abs(step)) * rim
        self.factor = 1
        if gap > _WIDEST_GAP and np.isclose(steps, step, rtol=0.05).mean() > 0.9:
            self.factor = min(int(np.ceil(gap / _FILLED_GAP)), _MOST_FACTOR)
            steps, parts = np.append(steps, step)[:, None], np.arange(self.factor) / self.factor
            wanted = (parts == 0) | (np.abs(steps) < 2.5 * abs(step))
            self._places = np.add.outer(range(geometry.views), parts)[wanted]
            angles = (np.array(geometry.angles_deg)[:, None] + parts * steps)[wanted]
            self._filled = projector(replace(geometry, angles_deg=tuple(angles.flat)), device)

    def fbp(self, sinograms: Array) -> Array:
        if self.factor == 1:
            return self._plain.fbp(sinograms)
        geometry = self._plain.geometry
        closed = sinograms.take([*range(geometry.views), 0 if geometry.full_turn else -1], -2)
        spline = CubicSpline(np.arange(geometry.views + 1), closed, axis=-2)
        return self._filled.fbp(spline(self._places))

    def with_lost_detail(self, estimate: Array, sinogram: Array) -> Array:
        """Give back the detail that interpolation blurred, where the estimate itself has detail.

        Plain FBP differs from the filled one by that detail and by its streaks. At most half of
        the difference is taken, which is the best share where the two are equally strong.
        """
        if self.factor == 1:
            return estimate
        lost = gaussian_filter(self._plain.fbp(sinogram) - self.fbp(sinogram), 0.7)
        own = estimate - gaussian_filter(estimate, 1.2)
        share = gaussian_filter(own**2, 4) / (gaussian_filter(lost**2, 4) + np.float32(1e-30))
        return estimate + np.minimum(share, 0.5) * lost
