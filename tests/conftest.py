import numpy as np
import pytest
from hypothesis import settings

from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses, project_ellipses
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.simulate import Protocol, add_noise
from frequencyct.scan import Scan

settings.register_profile("quick", derandomize=True, max_examples=15, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def torso():
    """The phantom in HU, and three adjacent noisy slices of it."""
    protocol = Protocol(views=272, channels=136)
    geometry = protocol.geometry(96, TORSO_FIELD_MM / 96)
    clean = Scan(np.stack([project_ellipses(TORSO, geometry)] * 3), geometry, None)
    return to_hu(draw_ellipses(TORSO, geometry)), add_noise(clean, protocol.noise(0.012), 0)
