"""Reconstructing a scan with too few views without the streaks that FBP gives it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from frequencyct.physics.blurs import blurred
from frequencyct.physics.geometry import Geometry
from frequencyct.physics.placement import Placed, to_device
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
            from scipy.interpolate import CubicSpline

            self.factor = min(int(np.ceil(gap / _FILLED_GAP)), _MOST_FACTOR)
            steps, parts = np.append(steps, step)[:, None], np.arange(self.factor) / self.factor
            wanted = (parts == 0) | (np.abs(steps) < 2.5 * abs(step))
            places = np.add.outer(range(geometry.views), parts)[wanted]
            closed = np.eye(geometry.views)[
                [*range(geometry.views), 0 if geometry.full_turn else -1]
            ]
            weights = CubicSpline(np.arange(len(closed)), closed)(places)
            weights[np.abs(weights) < 1e-9] = 0  # Subnormal numbers would be very slow.
            self._spline = to_device(weights.astype(np.float32), device)
            angles = (np.array(geometry.angles_deg)[:, None] + parts * steps)[wanted]
            self._filled = projector(replace(geometry, angles_deg=tuple(angles.flat)), device)

    def fbp(self, sinograms: Placed) -> Placed:
        return self._filled.fbp(sinograms if self.factor == 1 else self._spline @ sinograms)

    def with_lost_detail(self, estimate: Placed, sinogram: Placed) -> Placed:
        """Give back the detail that interpolation blurred, where the estimate itself has detail.

        Plain FBP differs from the filled one by that detail and by its streaks. At most half of
        the difference is taken, which is the best share where the two are equally strong.
        """
        if self.factor == 1:
            return estimate
        lost = blurred(self._plain.fbp(sinogram) - self.fbp(sinogram), 0.7)
        own = estimate - blurred(estimate, 1.2)
        share = blurred(own**2, 4) / (blurred(lost**2, 4) + 1e-30)
        return estimate + share.clip(max=0.5) * lost


filled_views = lru_cache(maxsize=1)(FilledViews)
