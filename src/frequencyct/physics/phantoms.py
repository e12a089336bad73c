"""Ellipse phantoms, whose projections are known in closed form."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from frequencyct.physics.geometry import Array, Geometry, ray_lines
from frequencyct.physics.units import MU_WATER


class Ellipse(NamedTuple):
    """An ellipse that adds its attenuation (1/mm) to whatever lies under it."""

    attenuation: float
    half_width_mm: float
    half_height_mm: float
    x_mm: float = 0.0
    y_mm: float = 0.0
    tilt_deg: float = 0.0


def project_ellipses(ellipses: Iterable[Ellipse], geometry: Geometry) -> Array:
    """Return the exact line integrals of the ellipses.

    The formula is from Kak and Slaney, Principles of Computerized Tomographic Imaging.
    """
    angle, distance = ray_lines(geometry)
    sinogram = np.zeros(angle.shape)
    for mu, a, b, x, y, tilt in ellipses:
        turned = angle - np.deg2rad(tilt)
        reach = (a * np.cos(turned)) ** 2 + (b * np.sin(turned)) ** 2
        miss = distance - x * np.cos(angle) - y * np.sin(angle)
        sinogram += 2 * mu * a * b * np.sqrt(np.maximum(reach - miss**2, 0)) / reach
    return sinogram.astype(np.float32)


def draw_ellipses(ellipses: Iterable[Ellipse], geometry: Geometry, oversample: int = 4) -> Array:
    """Return the attenuation image, in which each pixel is the mean of `oversample`² points."""
    points = geometry.pixels * oversample
    axis = (np.arange(points, dtype=np.float32) - (points - 1) / 2) * geometry.pixel_mm / oversample
    image = np.zeros((points, points), np.float32)
    for mu, a, b, x, y, tilt in ellipses:
        cos, sin = float(np.cos(np.deg2rad(tilt))), float(np.sin(np.deg2rad(tilt)))
        dx, dy = axis - x, -axis[:, None] - y
        image[((dx * cos + dy * sin) / a) ** 2 + ((dy * cos - dx * sin) / b) ** 2 <= 1] += mu
    return image.reshape(geometry.pixels, oversample, geometry.pixels, oversample).mean((1, 3))


def _tissue(hu_step: float, *shape: float) -> Ellipse:
    return Ellipse(MU_WATER * hu_step / 1000, *shape)


TORSO_FIELD_MM = 380.0
TORSO = (
    _tissue(900, 165, 118),  # fat
    _tissue(140, 152, 105),  # soft tissue
    _tissue(60, 58, 48, -72, 22, 25),  # liver
    _tissue(-40, 7, 7, -88, 16),  # lesions in it
    _tissue(-25, 4, 4, -58, 36),
    _tissue(-1040, 24, 15, 66, 46, -30),  # gas
    _tissue(130, 20, 29, 66, -42, 20),  # kidneys
    _tissue(130, 20, 27, -62, -56, -20),
    _tissue(220, 11, 11, 12, -18),  # aorta
    _tissue(800, 21, 18, 0, -58),  # vertebra: cortex, marrow, process
    _tissue(-600, 18, 15, 0, -58),
    _tissue(700, 4, 11, 0, -90),
    _tissue(750, 4, 9, 136, -18, -15),  # ribs
    _tissue(750, 4, 9, -136, -18, 15),
    _tissue(300, 2, 2, 10, 50),  # small vessels
    _tissue(300, 1, 1, 22, 56),
)
"""An abdomen-like phantom that fits a field of `TORSO_FIELD_MM`."""

INSERT_CONTRASTS_HU = (40, -100, 300, 900)
INSERT_RADIUS_MM = 15.0
UNIFORM_RADIUS_MM = 60.0
INSERTS = [
    (INSERT_CONTRASTS_HU[k % 4], 90 * np.cos(k * np.pi / 6), 90 * np.sin(k * np.pi / 6))
    for k in range(12)
]
"""Each insert's contrast in HU, and the x and y of its centre in mm."""
CYLINDER = (
    _tissue(1000, 130, 130),
    *(_tissue(hu, INSERT_RADIUS_MM, INSERT_RADIUS_MM, x, y) for hu, x, y in INSERTS),
)
"""A water cylinder with a ring of inserts around a uniform centre. It fits `TORSO_FIELD_MM`."""
