import numpy as np
from pydantic import PositiveFloat

from frequencyct.methods.shared.bm3d_package import Bm3dMethod, Bm3dSettings
from frequencyct.physics.geometry import Array


class WhiteSettings(Bm3dSettings):
    strength: PositiveFloat = 1.6


class Bm3d(Bm3dMethod[WhiteSettings]):
    """BM3D on the FBP image, told only the noise's deviation."""

    name = "bm3d"
    label = "BM3D"
    citation = "Dabov, Foi, Katkovnik and Egiazarian, IEEE TIP 16(8):2080–2095, 2007"
    role = "baseline"
    settings_class = WhiteSettings
    search = tuple({"strength": strength} for strength in (0.8, 1.05, 1.3, 1.6, 2.0))

    def describe(self, noise: Array, body: np.ndarray) -> float:
        return float(noise[:, body].std())
