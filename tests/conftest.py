import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses, project_ellipses
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.simulate import Protocol, add_noise
from frequencyct.scan import Scan

settings.register_profile("quick", derandomize=True, max_examples=15, deadline=None, database=None)
settings.load_profile("quick")


def drifted(ellipses, steps):
    moves = np.random.default_rng(0).uniform(-1, 1, (len(ellipses), 3)) * steps
    return [
        e._replace(
            x_mm=e.x_mm + x, y_mm=e.y_mm + y, half_width_mm=e.half_width_mm * (1 + grow / 100)
        )
        for e, (x, y, grow) in zip(ellipses, moves, strict=True)
    ]


@pytest.fixture(scope="session")
def torso():
    """The phantom in HU, and three adjacent noisy slices. The first is of that very phantom.

    As in a patient, the organs move and change in size a little from one slice to the next.
    """
    protocol = Protocol(views=272, channels=136)
    geometry = protocol.geometry(96, TORSO_FIELD_MM / 96)
    slices = [project_ellipses(drifted(TORSO, steps), geometry) for steps in range(3)]
    clean = Scan(np.stack(slices), geometry, None)
    return to_hu(draw_ellipses(TORSO, geometry)), add_noise(clean, protocol.noise(0.012), 0)


@pytest.fixture
def real_data():
    if not os.environ.get("FREQUENCYCT_TEST_DATA"):
        pytest.skip("FREQUENCYCT_TEST_DATA is not set")
    return Path(os.environ["FREQUENCYCT_TEST_DATA"])
