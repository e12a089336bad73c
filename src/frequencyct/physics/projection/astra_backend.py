"""ASTRA's projector, which simulates the data so that our own never checks itself."""

from collections.abc import Iterator
from contextlib import contextmanager

import astra
import numpy as np

from frequencyct.physics.geometry import Array, Geometry


@contextmanager
def astra_projector(geometry: Geometry, device: str = "cpu") -> Iterator[int]:
    """Yield the identifier of an ASTRA projector whose unit of length is one pixel."""
    g = geometry
    cos, sin = np.cos(g.angles), np.sin(g.angles)
    along, across = np.stack([-sin, cos], 1), np.stack([cos, sin], 1) * g.channel_mm / g.pixel_mm
    centre = -g.axis_offset * across
    source = -along * g.source_axis_mm / g.pixel_mm
    if g.detector == "arc":  # ASTRA has no curved detector, so each ray is a view of its own.
        turned = (
            g.angles[:, None]
            - (np.arange(g.channels) - g.axis_channel) * g.channel_mm / g.source_detector_mm
        )
        along = np.stack([-np.sin(turned), np.cos(turned)], -1).reshape(-1, 2)
        source = source.repeat(g.channels, 0)
        centre = source + along * g.source_detector_mm / g.pixel_mm
        vectors = np.hstack([source, centre, along[:, ::-1] * (1, -1)])
        rays = astra.create_proj_geom("fanflat_vec", 1, vectors)
    elif g.beam == "fan":
        centre += source + along * g.source_detector_mm / g.pixel_mm
        rays = astra.create_proj_geom(
            "fanflat_vec", g.channels, np.hstack([source, centre, across])
        )
    else:
        rays = astra.create_proj_geom(
            "parallel_vec", g.channels, np.hstack([-along, centre, across])
        )
    kind = {"fan": "line_fanflat", "parallel": "line"}[g.beam] if device == "cpu" else "cuda"
    identifier = astra.create_projector(kind, rays, astra.create_vol_geom(g.pixels, g.pixels))
    try:
        yield identifier
    finally:
        astra.projector.delete(identifier)


def astra_forward(image: Array, geometry: Geometry, device: str = "cpu") -> Array:
    """Return the line integrals (view, channel) of one attenuation image."""
    with astra_projector(geometry, device) as identifier:
        data, sinogram = astra.create_sino(np.ascontiguousarray(image, np.float32), identifier)
        astra.data2d.delete(data)
    return sinogram.reshape(geometry.views, -1) * np.float32(geometry.pixel_mm)
