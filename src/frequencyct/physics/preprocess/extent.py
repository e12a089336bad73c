"""Where the object is: in which detector rows, and how far beyond the detector's ends."""

import numpy as np
from scipy import ndimage

from frequencyct.physics.blurs import averaged
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.projection.redundancy import sees_further_on_one_side

_CLEAR_OF_NOISE = 12.0  # The range of pure noise is about half as many standard deviations.
_LEAST_CONTRAST = 0.01  # A drifting beam leaves about this much in the line integrals.
_PLAIN_CONTRAST = 0.2  # No stripes leave this much.
_CUT = 0.05  # An end of the detector cuts the object if it has this share of the high values.


def prominence(views: Array) -> Array:
    """Return by how much the line integrals (view, ..., channel) vary more than noise would.

    The result is positive for a row that shows an object. Its spoilt views do not sway it.
    """
    steps = np.abs(views[..., 2:] - views[..., :-2])
    deviation = 1.05 * np.median(steps, -1)
    heights = [
        np.ptp(ndimage.uniform_filter1d(views, width), axis=-1)
        - _CLEAR_OF_NOISE * deviation / np.sqrt(width)
        for width in (3, max(views.shape[-1] // 32, 3), max(views.shape[-1] // 8, 3))
    ]
    return np.quantile(np.max(heights, 0), 0.6, 0) - _LEAST_CONTRAST


def holds_object(sinogram: Array) -> bool:
    """Return whether a slice's line integrals show anything, once a few views are averaged."""
    few = max(len(sinogram) // 60, 1)
    views = sinogram[: len(sinogram) // few * few].reshape(-1, few, sinogram.shape[1]).mean(1)
    # On a narrow detector, the object's own slopes look like noise from channel to channel.
    plain = max(_PLAIN_CONTRAST, _CLEAR_OF_NOISE * np.median(np.abs(np.diff(views, 2, 0))) / 2)
    return bool(
        prominence(views) > 0 or np.median(np.ptp(ndimage.median_filter(views, (1, 3)), 1)) > plain
    )


def overhang(sinogram: Array, geometry: Geometry) -> int:
    """Return how many channels the object reaches beyond the detector, if it is a uniform disc.

    Each view that cuts the object gives a disc, from its level and its slope near the end.
    """
    g, width, views = geometry, max(geometry.channels // 12, 2), geometry.views // 40 | 1
    smooth = averaged(sinogram, views, 3)
    least = max(_CUT * np.quantile(smooth[::4, ::4], 0.99), 2 * _LEAST_CONTRAST)
    ends = [(g.axis_channel, smooth), (g.channels - 1 - g.axis_channel, smooth[:, ::-1])]
    if sees_further_on_one_side(g):
        ends = [max(ends, key=lambda end: end[0])]
    lengths = []
    for reach, rays in ends:
        noise = np.median(np.abs(rays[views:, 0] - rays[:-views, 0]))
        cut = rays[rays[:, 0] > max(least, 3 * noise)].astype(float)
        if len(cut) > g.views / 20:
            edge, inner = cut[:, 0] ** 2, cut[:, width] ** 2
            curvature = (inner - edge).clip(1e-12) / max(reach**2 - (reach - width) ** 2, 1)
            lengths += list(np.sqrt(reach**2 + edge / curvature) - reach)
    return int(np.clip(np.ceil(np.median(lengths)), 2, g.channels)) if lengths else 0
