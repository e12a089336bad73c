"""The GPU projector, which works by indexing, a few views at a time.

It also runs on the CPU, for checks. Its data then arrive as NumPy arrays.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from frequencyct.physics.geometry import Geometry
from frequencyct.physics.projection.base import Projector
from frequencyct.physics.projection.rays import LEAST_WIDTH, trace

_BORDER = 2
_ELEMENTS = 2**25  # The size of the largest temporary tensor.
_QUANTA = 2**36  # The adjoint scales its largest term to about this, then rounds to integers.
_CROSSING_BYTES = 8
_KEPT_SHARE = 0.25
"""The crossings are kept on the device if they take at most this share of its free memory."""

Crossings = tuple[slice, Tensor, Tensor]
"""Some views, each of their rays' first pixel in every row, and the next pixel's share."""


class TorchProjector(Projector):
    def __init__(self, geometry: Geometry, device: str) -> None:
        super().__init__(geometry)
        self.device = device

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.copy()).to(self.device)

    def _chunks(self, elements_a_view: int) -> Iterator[slice]:
        size = max(_ELEMENTS // elements_a_view, 1)
        return (slice(first, first + size) for first in range(0, self.geometry.views, size))

    @cached_property
    def _rays(self) -> list[Tensor]:
        return [self._tensor(part) for part in trace(self.geometry)]

    def _traced(self) -> Iterator[Crossings]:
        pixels = self.geometry.pixels
        rows = torch.arange(pixels, device=self.device, dtype=torch.int32)
        for views in self._chunks(self.geometry.channels * pixels):
            start, slope, _, flat = (part[views, :, None] for part in self._rays)
            left = (start + slope * rows + _BORDER).clamp(0, pixels + _BORDER)
            width = slope.abs().clamp(min=LEAST_WIDTH)
            pixel = (flat.int() * pixels + rows) * (pixels + 2 * _BORDER) + left.int()
            yield views, pixel.flatten(), (left.frac() - 1 + width).clamp(min=0) / width

    @cached_property
    def _kept(self) -> list[Crossings]:
        g = self.geometry
        free = 0 if self.device == "cpu" else torch.cuda.mem_get_info(self.device)[0]
        fits = _CROSSING_BYTES * g.views * g.channels * g.pixels <= _KEPT_SHARE * free
        return list(self._traced()) if fits else []

    def _crossings(self) -> Iterable[Crossings]:
        return self._kept or self._traced()

    def _forward(self, images: Tensor) -> Tensor:
        upright = torch.as_tensor(images)
        planes = F.pad(torch.stack([upright, upright.mT], 1), (_BORDER, _BORDER)).flatten(1)
        sums = upright.new_empty(len(images), *self._sinogram_shape)
        for views, pixel, share in self._crossings():
            for both, own in zip(planes, sums, strict=True):
                here, beside = (x.index_select(0, pixel).view_as(share) for x in (both, both[1:]))
                own[views] = here.lerp(beside, share).sum(-1)
        return sums * self._rays[2]

    def _adjoint(self, sinograms: Tensor) -> Tensor:
        """Sum in integers, so the order of a GPU's atomic additions cannot alter the result."""
        values, pixels = torch.as_tensor(sinograms) * self._rays[2], self.geometry.pixels
        largest = values.abs().amax((1, 2), keepdim=True).clamp(min=1e-20)
        values = values / largest * _QUANTA
        planes = values.new_zeros(len(values), 2, pixels, pixels + 2 * _BORDER, dtype=torch.int64)
        for views, pixel, share in self._crossings():
            for both, own in zip(planes.flatten(1), values[:, views, :, None], strict=True):
                beside = (own * share).long()
                both.index_add_(0, pixel, (own.long() - beside).flatten())
                both[1:].index_add_(0, pixel, beside.flatten())
        upright, transposed = (planes[..., _BORDER:-_BORDER] / _QUANTA).unbind(1)
        return (upright + transposed.mT) * largest

    @cached_property
    def _places(self) -> list[Tensor]:
        """The views' angles, and the pixels' x coordinates in channels at the axis."""
        g = self.geometry
        x = (np.arange(g.pixels) - (g.pixels - 1) / 2) * g.pixel_mm / g.axis_channel_mm
        return [self._tensor(part.astype(np.float32)) for part in (g.angles[:, None, None], x)]

    def _fbp(self, sinograms: Tensor, response: Tensor) -> Tensor:
        g, detector, (angles, x) = self.geometry, self._widened, self._places
        weighted = torch.as_tensor(detector.weighted(sinograms))
        spectrum = torch.fft.rfft(weighted, 2 * (len(response) - 1))
        filtered = torch.fft.irfft(spectrum * torch.as_tensor(response))[..., : detector.channels]
        filtered = filtered.transpose(0, 1)[:, :, None]  # view, slice, 1, channel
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
        return images.where(torch.as_tensor(self.inside), 0)
