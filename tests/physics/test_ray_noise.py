"""The noise that is measured in rays is the noise that was put there."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from frequencyct import open_input
from frequencyct.physics.noise.imperfections import with_bowtie, with_modulation
from frequencyct.physics.noise.in_rays import noise_of_sinogram
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import TORSO, project_ellipses
from frequencyct.physics.preprocess.zingers import mend_zingers
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.simulate import Protocol

GEOMETRY = Protocol(views=720, channels=360).geometry(256, 1.5)
CLEAN = gaussian_filter1d(project_ellipses(TORSO, GEOMETRY), 0.7)


def drawn_over_true(model, noisy, clean, blur=0):
    """The ratio of the two variances, in each eighth of the views and third of the object."""
    drawn = model.draw_rays(noisy, 1, np.random.default_rng(1))[0]
    parts = [
        (gaussian_filter(x, blur)[:, 45:-45] / np.exp(clean[:, 45:-45] / 2))
        .reshape(8, len(x) // 8, 3, -1)
        .var((1, 3))
        for x in (drawn, noisy - clean)
    ]
    return parts[0] / parts[1]


@pytest.mark.parametrize("flaw", [with_bowtie, with_modulation])
def test_a_bowtie_and_a_modulated_current_are_found_without_being_told(flaw):
    stated = NoiseModel(5e4)
    noisy = flaw(CLEAN, stated, np.random.default_rng(0))
    assert np.abs(np.log(drawn_over_true(stated, noisy, CLEAN))).max() > 0.3
    for hint in None, stated:
        ratios = drawn_over_true(noise_of_sinogram(noisy, hint), noisy, CLEAN)
        assert np.abs(np.log(ratios)).max() < 0.2


@given(photons=st.floats(2e4, 2e5), error=st.sampled_from([0.1, 0.5, 0.75, 1.4, 2, 100]))
def test_a_right_hint_is_kept_and_a_wrong_one_overruled(photons, error):
    true = NoiseModel(photons)
    noisy = true.sample(CLEAN, np.random.default_rng(0))
    assert noise_of_sinogram(noisy, true) is true
    found = noise_of_sinogram(noisy, NoiseModel(error * photons))
    ratio = (found.variance(CLEAN) / true.variance(CLEAN))[CLEAN > 3]
    assert np.quantile(ratio, [0.1, 0.9]) == pytest.approx(1, abs=0.13)


def test_a_detectors_blur_is_found_and_drawn():
    frequency = np.linspace(0, 0.5, 9)
    true = NoiseModel(1e5, 10, np.exp(-((2 * np.pi * 0.5 * frequency) ** 2)))
    noisy = true.sample(CLEAN, np.random.default_rng(0))
    found = noise_of_sinogram(noisy)
    assert found.spectrum == pytest.approx(true.spectrum, abs=0.08)
    for blur in 0, 1:
        assert drawn_over_true(found, noisy, CLEAN, blur).mean() == pytest.approx(1, abs=0.1)
    unblurred = NoiseModel(1e5, 10).sample(CLEAN, np.random.default_rng(0))
    assert found.floor(noisy) == pytest.approx(NoiseModel(1e5).floor(unblurred), rel=0.2)


def test_a_fine_texture_is_not_taken_for_noise():
    rng, true = np.random.default_rng(0), NoiseModel(3e4, 0)
    pores = gaussian_filter(rng.standard_normal((256, 256)), 1) > 0
    image = pores * (np.hypot(*(np.indices(pores.shape) - 127.5)) < 105) / 150
    clean = projector(Protocol(views=360, channels=360).geometry(256, 1.5)).forward(image)
    noisy = true.sample(clean, rng)
    differences = np.diff(noisy, 6, 0)[:, 90:-90].var() / 924
    assert differences > 2 * true.variance(clean)[:, 90:-90].mean()
    draws = [noisy, *(true.sample(clean, rng) for _ in range(3))]
    assert 0.75 < np.mean([drawn_over_true(noise_of_sinogram(x), x, clean) for x in draws]) < 1.3


@pytest.mark.parametrize("shape", [(2, 2), (8, 8), (9, 300), (300, 9), (50, 33)])
@pytest.mark.parametrize("deviation", [0, 1e-6, 0.05, 5])
def test_any_sinogram_gets_a_usable_model(shape, deviation):
    noisy = np.random.default_rng(0).normal(1, deviation, shape).astype(np.float32)
    model = noise_of_sinogram(mend_zingers(noisy))
    assert np.isfinite(model.draw_rays(noisy, 1, np.random.default_rng(0))).all()
    assert deviation or model.variance(noisy).max() < 1e-10


def test_xcists_noise_is_measured_from_its_counts_and_flat(real_data):
    noisy, clean = (
        open_input(real_data / f"xcist/{name}.npy", geometry=real_data / f"xcist/{name}.yaml")
        for name in ("flat_10mA", "flat_noise_free")
    )
    scan, true = noisy.scan([0]), clean.scan([0]).sinogram[0]
    assert drawn_over_true(scan.noise, scan.sinogram[0], true) == pytest.approx(0.95, abs=0.15)


def test_zingers_are_mended_and_nothing_else():
    rng = np.random.default_rng(0)
    wires = gaussian_filter1d(projector(GEOMETRY).forward(rng.random((256, 256)) < 1e-4) / 2, 0.6)
    for clean in CLEAN / 2, wires, CLEAN / 2 - wires / 8:
        noisy = NoiseModel(2e4).sample(clean, rng)
        assert np.mean(mend_zingers(noisy) != noisy) < 2e-5
    struck = np.where(rng.random(noisy.shape) < 1e-3, np.float32(-1), noisy)
    assert np.std(mend_zingers(struck) - noisy) < 0.1 * np.std(struck - noisy)
