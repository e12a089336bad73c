import numpy as np
from pydantic import PositiveFloat

from frequencyct.methods.base import Domain, State
from frequencyct.methods.shared.background import background
from frequencyct.methods.shared.bm3d_package import Bm3dMethod, Bm3dSettings, collaborative_filter
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan

_WHITENED_NOISE = 0.05
"""The standard deviation to which a sinogram's noise is scaled, like that in a photograph."""


class WhiteSettings(Bm3dSettings):
    domain: Domain = "image"
    """Whether to filter the reconstructed image, or the sinogram with its noise made uniform."""
    strength: PositiveFloat = 1.6
    """A factor on the standard deviation of the noise that BM3D is told to remove. The default is
    tuned for an image, and 1.0 is best for a sinogram."""


class Bm3d(Bm3dMethod[WhiteSettings]):
    """BM3D, told only the noise's standard deviation."""

    name = "bm3d"
    label = "BM3D"
    citation = "Dabov, Foi, Katkovnik and Egiazarian, IEEE TIP 16(8):2080–2095, 2007"
    role = "baseline"
    settings_class = WhiteSettings
    search = tuple({"strength": s} for s in (0.7, 0.85, 1.0, 1.25, 1.6, 2.0, 2.5))

    @property
    def domain(self) -> Domain:
        return self.settings.domain

    def describe(self, noise: Array, body: np.ndarray) -> float:
        return float(noise[:, body].std())

    def apply(self, state: State, scan: Scan) -> Array:
        if self.domain == "image":
            return super().apply(state, scan)
        return np.stack([self._filtered_rays(scan.take([index])) for index in range(len(scan))])

    def _filtered_rays(self, scan: Scan) -> Array:
        """Filter a sinogram's detail, in units of each ray's own noise."""
        smooth = background(scan.sinogram[0])
        unit = np.sqrt(self.noise_model(scan).variance(smooth)) / _WHITENED_NOISE
        detail = (scan.sinogram[0] - smooth) / unit
        filtered = collaborative_filter(detail, self.settings.strength * _WHITENED_NOISE)
        return (smooth + unit * filtered).astype(np.float32)
