"""What both BM3D methods share: the authors' package, and noise simulated inside the body."""

from abc import abstractmethod
from importlib.util import find_spec

import numpy as np
from pydantic import PositiveFloat
from scipy.ndimage import binary_fill_holes, gaussian_filter

from frequencyct.methods.base import Domain, Method, Settings, State
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.resources import cores
from frequencyct.scan import Scan


class Bm3dSettings(Settings):
    strength: PositiveFloat = 1.1
    """A factor on the standard deviation of the noise that BM3D is told to remove."""


def collaborative_filter(values: Array, noise: float | np.ndarray) -> Array:
    """Run BM3D, given the noise's standard deviation or its power spectrum."""
    vars(np).setdefault("trapz", np.trapezoid)  # The package still calls the old name.
    import bm3d

    profile = bm3d.BM3DProfile()
    profile.num_threads = cores()
    return bm3d.bm3d(values, noise, profile)


class Bm3dMethod[B: Bm3dSettings](Method[B]):
    uses_noise_model = True

    @property
    def domain(self) -> Domain:
        return "image"

    @classmethod
    def unavailable(cls) -> str | None:
        if find_spec("bm3d"):
            return None
        return "it needs the bm3d package, which is for non-commercial use only: pip install bm3d"

    @abstractmethod
    def describe(self, noise: Array, body: np.ndarray) -> float | np.ndarray:
        """Return BM3D's noise argument, given noise draws (draw, row, column) and a body mask."""

    def apply(self, state: State, scan: Scan) -> Array:
        results = np.stack([self._filtered(scan.take([index])) for index in range(len(scan))])
        return (results * inscribed_circle(scan.geometry.pixels)).astype(np.float32)

    def _filtered(self, scan: Scan) -> Array:
        image, physics = scan.reconstruction(self.device)[0], projector(scan.geometry, self.device)
        rng = np.random.default_rng(self.seed)
        noise = physics.fbp(self.noise_model(scan).draw_rays(scan.sinogram[0], 4, rng))
        smooth = gaussian_filter(image, 2)
        peak = float(np.quantile(smooth, 0.999))  # BM3D's thresholds expect values in [0, 1].
        if peak <= 0:
            return image
        body = binary_fill_holes(smooth > 0.25 * peak)
        described = self.describe(noise * self.settings.strength / peak, body)
        return peak * collaborative_filter(image / peak, described)
