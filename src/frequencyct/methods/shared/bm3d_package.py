"""What both BM3D methods share: the authors' package, and noise simulated inside the body."""

from abc import abstractmethod
from importlib.util import find_spec
from typing import TypeVar

import numba
import numpy as np
from pydantic import PositiveFloat
from scipy.ndimage import binary_fill_holes, gaussian_filter

from frequencyct.methods.base import Method, Settings, State
from frequencyct.methods.shared.noise_draws import draw_noise
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.scan import Scan


class Bm3dSettings(Settings):
    strength: PositiveFloat = 1.0
    """Multiplies the noise's deviation."""


B = TypeVar("B", bound=Bm3dSettings)


class Bm3dMethod(Method[B]):
    domain = "image"
    uses_noise_model = True

    @classmethod
    def unavailable(cls) -> str | None:
        if find_spec("bm3d"):
            return None
        return "the bm3d package, which is for non-commercial use only, is not installed"

    @abstractmethod
    def describe(self, noise: Array, body: np.ndarray) -> float | np.ndarray:
        """BM3D's noise argument, from draws (draw, row, column) and where the body is."""

    def apply(self, state: State, scan: Scan) -> Array:
        vars(np).setdefault("trapz", np.trapezoid)  # The package still calls the old name.
        import bm3d

        profile = bm3d.BM3DProfile()
        profile.num_threads = numba.get_num_threads()
        rng, results = np.random.default_rng(self.seed), []
        for sinogram, image in zip(scan.sinogram, scan.reconstruction(self.device), strict=True):
            smooth = gaussian_filter(image, 2)
            peak = float(np.quantile(smooth, 0.999))  # Its thresholds expect values in [0, 1].
            if peak <= 0:
                results.append(image)
                continue
            noise = draw_noise(sinogram, scan.geometry, self.noise_model(scan), "image", 4, rng)
            body = binary_fill_holes(smooth > 0.25 * peak)
            described = self.describe(noise * self.settings.strength / peak, body)
            results.append(peak * bm3d.bm3d(image / peak, described, profile))
        return (np.stack(results) * inscribed_circle(scan.geometry.pixels)).astype(np.float32)
