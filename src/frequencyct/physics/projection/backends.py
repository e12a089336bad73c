"""Choosing the projector for a device."""

from functools import lru_cache

from frequencyct.physics.geometry import Geometry
from frequencyct.physics.projection.base import Projector


@lru_cache(maxsize=4)
def projector(geometry: Geometry, device: str = "cpu") -> Projector:
    """Return a Numba projector for the CPU, or a torch projector for any other device.

    Only the backend in use is imported.
    """
    if device == "cpu":
        from frequencyct.physics.projection.numba_backend import NumbaProjector

        return NumbaProjector(geometry)
    from frequencyct.physics.projection.torch_backend import TorchProjector

    return TorchProjector(geometry, device)
