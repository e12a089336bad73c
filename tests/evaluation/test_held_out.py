from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from frequencyct import InputError
from frequencyct.evaluation.held_out import hold_out
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import TORSO, project_ellipses
from frequencyct.pipeline.simulate import Protocol, add_noise
from frequencyct.scan import Scan

GEOMETRY = Protocol(views=1000, channels=136).geometry(96, 4.0)
CLEAN = Scan(project_ellipses(TORSO, GEOMETRY)[None], GEOMETRY, None)


@pytest.mark.parametrize("every", [2, 3, 4])
def test_the_held_out_error_is_the_true_one_plus_a_constant(every):
    noise = NoiseModel(np.linspace(2e3, 4e3, 1000)[:, None])
    kept, held = hold_out(add_noise(CLEAN, noise, 0), every)
    np.testing.assert_array_equal(kept.noise.photons, noise.photons[::every])
    true, plain = (scan.in_units(scan.reconstruction()[0]) for scan in (CLEAN, kept))
    images = plain, gaussian_filter(plain, 0.7), true
    offsets = [np.mean((x - held[0]) ** 2) - np.mean((x - true) ** 2) for x in images]
    assert offsets == pytest.approx([offsets[-1]] * 3, rel=0.1)


def test_too_few_views_and_images_are_refused():
    with pytest.raises(InputError, match="at least 16 must be kept"):
        hold_out(CLEAN, 100)
    with pytest.raises(InputError, match="not of images"):
        hold_out(replace(CLEAN, image=CLEAN.reconstruction()), 2)
