"""The GPU projector, which does the CPU kernels' arithmetic by indexing, a few views at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.projection.base import Projector
from frequencyct.physics.projection.rays import trace

_BORDER = 2
_ELEMENTS = 2**25  # The size of the largest temporary tensor.
_QUANTA = 2**36  # The adjoint scales its largest term to about this, then rounds to integers.


class TorchProjector(Projector):
    def __init__(self, geometry: Geometry, device: str) -> None:
        super().__init__(geometry)
        self.device = torch.device(device)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.copy()).to(self.device)

    def _chunks(self, elements_a_view: int) -> Iterator[slice]:
        size = max(_ELEMENTS // elements_a_view, 1)
        return (slice(first, first + size) for first in range(0, self.geometry.views, size))

    @cached_property
    def _rays(self) -> list[Tensor]:
        return [self._tensor(part)[..., None] for part in trace(self.geometry, self.geometry.views)]

    def _crossings(self, slices: int) -> Iterator[tuple[slice, Tensor, Tensor, Tensor]]:
        """Yield the pixels that the rays cross, for a few views at a time.

        Each item holds the views, each ray's first pixel in every row, the ray's length in that
        pixel, and its length in the next pixel.
        """
        pixels = self.geometry.pixels
        rows = torch.arange(pixels, device=self.device)
        for views in self._chunks(slices * self.geometry.channels * pixels):
            start, slope, length, flat = (part[views] for part in self._rays)
            left = (start + slope * rows + _BORDER).clamp(0, pixels + _BORDER)
            width = slope.abs().clamp(min=1e-6)
            second = (left.frac() - 1 + width).clamp(min=0) / width * length
            pixel = (flat * pixels + rows) * (pixels + 2 * _BORDER) + left.long()
            yield views, pixel, length - second, second

    def _forward(self, images: Array) -> Array:
        upright = self._tensor(images)
        both = F.pad(torch.stack([upright, upright.mT], 1), (_BORDER, _BORDER)).flatten(1)
        parts = [
            (both[:, pixel] * first + both[:, pixel + 1] * second).sum(-1)
            for _, pixel, first, second in self._crossings(len(images))
        ]
        return torch.cat(parts, 1).numpy(force=True)

    def _adjoint(self, sinograms: Array) -> Array:
        """Sum in integers, so the order of a GPU's atomic additions cannot alter the result."""
        values, pixels = self._tensor(sinograms)[..., None], self.geometry.pixels
        largest = values.abs().amax((1, 2), keepdim=True).clamp(min=1e-20) * self.geometry.pixel_mm
        values = values / largest * _QUANTA
        both = values.new_zeros(len(values), 2, pixels, pixels + 2 * _BORDER, dtype=torch.int64)
        for views, pixel, first, second in self._crossings(len(values)):
            for at, length in (pixel, first), (pixel + 1, second):
                terms = (values[:, views] * length).round().long()
                both.flatten(1).index_add_(1, at.flatten(), terms.flatten(1))
        upright, transposed = (both[..., _BORDER:-_BORDER] / _QUANTA * largest).unbind(1)
        return (upright + transposed.mT).numpy(force=True)

    def _fbp(self, weighted: Array, response: Array) -> Array:
        g, detector = self.geometry, self._widened
        spectrum = torch.fft.rfft(self._tensor(weighted), 2 * (len(response) - 1))
        filtered = torch.fft.irfft(spectrum * self._tensor(response))[..., : detector.channels]
        filtered = filtered.transpose(0, 1)[:, :, None]  # view, slice, 1, channel
        angles = self._tensor(g.angles.astype(np.float32))[:, None, None]
        x = self._tensor(self._grid())
        y, divergence = -x[:, None], g.divergence * g.axis_channel_mm
        images = x.new_zeros(len(weighted), g.pixels, g.pixels)
        for views in self._chunks(images.numel()):
            cos, sin = angles[views].cos(), angles[views].sin()
            zoom = 1 / (1 + (y * cos - x * sin) * divergence).clamp(min=1e-3)
            at = (x * cos + y * sin) * zoom
            if g.detector == "arc":
                fan = torch.atan(at * divergence)
                at, zoom = fan / divergence, zoom * fan.cos()
            at = (2 * (at + detector.axis_channel) + 1) / detector.channels - 1
            points = torch.stack([at, torch.zeros_like(at)], -1)
            samples = F.grid_sample(filtered[views], points, align_corners=False)
            images += (samples * zoom[:, None] ** 2).sum(0)
        return images.numpy(force=True)
