"""One interface to projection, its adjoint and filtered back-projection, on any device."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from frequencyct.physics.geometry import Geometry, inscribed_circle
from frequencyct.physics.placement import Placed, on_host, to_device, to_host
from frequencyct.physics.projection.filtering import Filter, WidenedDetector


class Projector(ABC):
    """A projector, whose data are float32 with any number of leading axes.

    It returns a NumPy array for an array. On a GPU it also takes tensors, which stay there.
    """

    device = "cpu"

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self._image_shape = (geometry.pixels, geometry.pixels)
        self._sinogram_shape = (geometry.views, geometry.channels)

    def forward(self, image: Placed) -> Placed:
        """Return the line integrals (..., view, channel) of an image of attenuation in 1/mm."""
        return self._over_stack(self._forward, image, self._image_shape)

    def adjoint(self, sinogram: Placed) -> Placed:
        """Apply the exact transpose of `forward`. The result is not a reconstruction."""
        return self._over_stack(self._adjoint, sinogram, self._sinogram_shape)

    def fbp(self, sinogram: Placed, filter_name: Filter = "ramp", cutoff: float = 1.0) -> Placed:
        """Reconstruct attenuation (..., row, column) in 1/mm, zero outside the inscribed circle."""
        response = to_device(self._widened.response(filter_name, cutoff), self.device)
        return self._over_stack(
            lambda rays: self._fbp(rays, response), sinogram, self._sinogram_shape
        )

    @cached_property
    def inside(self) -> Placed:
        """The mask of the image's inscribed circle, on the projector's device."""
        return to_device(inscribed_circle(self.geometry.pixels), self.device)

    @cached_property
    def _widened(self) -> WidenedDetector:
        return WidenedDetector(self.geometry, self.device)

    def _over_stack(
        self, operation: Callable[[Placed], Placed], data: Placed, shape: tuple[int, int]
    ) -> Placed:
        if data.shape[-2:] != shape:
            raise ValueError(f"the geometry calls for shape {shape}, not {data.shape[-2:]}")
        stack = to_device(np.asarray(data, np.float32), self.device) if on_host(data) else data
        result = operation(stack.reshape(-1, *shape))
        result = result.reshape(data.shape[:-2] + result.shape[1:])
        return to_host(result) if on_host(data) else result

    @abstractmethod
    def _forward(self, images: Placed) -> Placed: ...

    @abstractmethod
    def _adjoint(self, sinograms: Placed) -> Placed: ...

    @abstractmethod
    def _fbp(self, sinograms: Placed, response: Placed) -> Placed:
        """Weigh, widen, filter and back-project the views."""
