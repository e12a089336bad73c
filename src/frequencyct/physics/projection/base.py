"""One interface to projection, its adjoint and filtered back-projection, on any device."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from frequencyct.physics.geometry import Array, Geometry, inscribed_circle
from frequencyct.physics.projection.filtering import Filter, WidenedDetector


class Projector(ABC):
    """A projector, which takes and returns float32 NumPy arrays with any number of leading axes."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self._image_shape = (geometry.pixels, geometry.pixels)
        self._sinogram_shape = (geometry.views, geometry.channels)

    def forward(self, image: Array) -> Array:
        """Return the line integrals (..., view, channel) of an image of attenuation in 1/mm."""
        return _over_stack(self._forward, image, self._image_shape)

    def adjoint(self, sinogram: Array) -> Array:
        """Apply the exact transpose of `forward`. The result is not a reconstruction."""
        return _over_stack(self._adjoint, sinogram, self._sinogram_shape)

    def fbp(self, sinogram: Array, filter_name: Filter = "ramp", cutoff: float = 1.0) -> Array:
        """Reconstruct attenuation (..., row, column) in 1/mm, zero outside the inscribed circle."""
        response = self._widened.response(filter_name, cutoff)
        image = _over_stack(
            lambda stack: self._fbp(self._widened.weighted(stack), response),
            sinogram,
            self._sinogram_shape,
        )
        image[..., ~inscribed_circle(self.geometry.pixels)] = 0
        return image

    @cached_property
    def _widened(self) -> WidenedDetector:
        return WidenedDetector(self.geometry)

    def _grid(self) -> Array:
        """Return the pixels' x coordinates, in units of the channel pitch at the rotation axis."""
        g = self.geometry
        offsets = np.arange(g.pixels) - (g.pixels - 1) / 2
        return (offsets * g.pixel_mm / g.axis_channel_mm).astype(np.float32)

    @abstractmethod
    def _forward(self, images: Array) -> Array: ...

    @abstractmethod
    def _adjoint(self, sinograms: Array) -> Array: ...

    @abstractmethod
    def _fbp(self, weighted: Array, response: Array) -> Array:
        """Filter and back-project the weighted views of the widened detector."""


def _over_stack(operation: Callable[[Array], Array], data: Array, shape: tuple[int, int]) -> Array:
    if data.shape[-2:] != shape:
        raise ValueError(f"the geometry calls for shape {shape}, not {data.shape[-2:]}")
    result = operation(np.asarray(data, np.float32).reshape(-1, *shape))
    return result.reshape(data.shape[:-2] + result.shape[1:])
