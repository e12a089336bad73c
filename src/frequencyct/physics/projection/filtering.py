"""What FBP does to a sinogram before it back-projects it."""

from typing import Literal

import numpy as np
from scipy import fft

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.placement import Placed, library, to_device
from frequencyct.physics.projection.redundancy import goes_round, redundancy_weights

Filter = Literal["ramp", "hann"]
_WIDEST_ARC = np.deg2rad(88)


class WidenedDetector:
    """The detector, continued on both sides until it covers the image and the object.

    The filtered projection is not zero beyond the real detector, and pixels that project there
    need it. The continuation is linear in the sinogram, so FBP is too.
    """

    def __init__(self, geometry: Geometry, device: str) -> None:
        self.geometry = g = geometry
        weights = (redundancy_weights(g).rays * np.cos(g.fan_angles)).astype(np.float32)
        before, after = map(self._continuation, (g.axis_channel, g.channels - 1 - g.axis_channel))
        self._weights, self._before, self._after = (
            to_device(x, device) for x in (weights, before[::-1], after)
        )
        self.channels = len(before) + g.channels + len(after)
        self.axis_channel = len(before) + g.axis_channel

    def _continuation(self, reach: float) -> Array:
        """Return the shares of an end channel's value that the channels beyond it get.

        They are those of a uniform disc around the axis that ends at the overhang.
        """
        g = self.geometry
        radius, most = (g.pixels - 1) / 2 * g.pixel_mm, 2 * g.channels
        if g.beam == "fan":
            angle = np.arcsin(radius * g.divergence)
            radius = g.source_axis_mm * (angle if g.detector == "arc" else np.tan(angle))
        if g.detector == "arc":
            most = int(_WIDEST_ARC / (g.divergence * g.axis_channel_mm) - reach)
        # A half turn's pixels beyond the nearer end are not fully measured in any case.
        covered = reach + 0.5 if goes_round(g) or g.overhang else g.channels / 2
        needed = int(np.ceil(radius / g.axis_channel_mm - covered - 1e-6))
        beyond = np.arange(1, 1 + min(max(needed, g.overhang), most))
        chord = (g.overhang - beyond).clip(0) * (2 * reach + g.overhang + beyond)
        return np.sqrt(chord / max(g.overhang * (2 * reach + g.overhang), 1)).astype(np.float32)

    def weighted(self, sinograms: Placed) -> Placed:
        """Weigh the rays of sinograms (..., view, channel), and continue each view."""
        rays = sinograms * self._weights
        if self.channels == self.geometry.channels:
            return rays
        ends = rays[..., :1] * self._before, rays[..., -1:] * self._after
        return library(rays).concatenate([ends[0], rays, ends[1]], -1)

    def response(self, name: Filter, cutoff: float) -> Array:
        """Return the real FFT of the reconstruction filter, for views that are padded with zeros.

        `cutoff` is a fraction of the Nyquist frequency. The ramp is sampled in space, which leaves
        no offset in the image. See Kak and Slaney, chapter 3, also for an arc's factor.
        """
        g, size = self.geometry, 2 * fft.next_fast_len(self.channels, real=True)
        lag = np.abs(fft.fftfreq(size, 1 / size)).round()
        kernel = np.where(lag % 2 == 1, -1 / (np.pi * np.maximum(lag, 1)) ** 2, 0)
        kernel[0] = 0.25
        if g.detector == "arc":
            kernel /= (
                np.sinc(lag.clip(max=self.channels - 1) * g.axis_channel_mm * g.divergence / np.pi)
                ** 2
            )
        response = fft.rfft(kernel).real / g.axis_channel_mm
        frequency = 2 * fft.rfftfreq(size) / cutoff
        window = {"ramp": 1.0, "hann": np.cos(np.pi * frequency / 2) ** 2}[name]
        return np.where(frequency <= 1, response * window, 0).astype(np.float32)
