"""The measures that need no reference, on results whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from frequencyct import open_images
from frequencyct.evaluation.change import STRUCTURE_LIMIT, Pair
from frequencyct.evaluation.detail import find_detail
from frequencyct.physics.geometry import covering_geometry
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses
from frequencyct.physics.units import to_hu
from frequencyct.study.datasets.demo import demo_file

CLEAN = to_hu(draw_ellipses(TORSO, covering_geometry(256, TORSO_FIELD_MM / 256))) + 1000


def noise(deviation, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, CLEAN.shape).astype(np.float32)


@given(st.floats(3, 100), st.floats(0.05, 0.9), st.floats(-5, 5), st.floats(-6, 2), st.integers(0))
def test_noise_and_shift_are_those_that_were_put_in(deviation, left, shift, power, seed):
    added, unit = noise(deviation, seed), np.float32(10**power)
    change = Pair((CLEAN + added) * unit, (CLEAN + left * added + shift) * unit).change()
    assert change.noise_before / unit == pytest.approx(deviation, rel=0.05)
    assert change.noise_after / unit == pytest.approx(left * deviation, rel=0.05)
    assert change.shift / unit == pytest.approx(shift, abs=0.03 * deviation)
    assert change.structure < 0.01


def test_noise_that_varies_over_the_object_is_not_structure():
    varying = noise(1) * np.geomspace(10, 80, 256, dtype=np.float32)
    assert Pair(CLEAN + varying, CLEAN).structure() < STRUCTURE_LIMIT / 2


def test_a_blur_of_a_real_slice_is_flagged_and_the_removal_of_its_noise_is_not():
    real = open_images(demo_file()).read()[0].clip(-1024) + 1000
    noisy = real + np.random.default_rng(0).normal(0, 15, real.shape).astype(np.float32)
    assert Pair(noisy, real).structure() < 0.01
    assert Pair(noisy, gaussian_filter(noisy, 1.5)).structure() > 2 * STRUCTURE_LIMIT


def test_added_mottle_is_flagged():
    before = CLEAN + noise(7)
    assert Pair(before, before + 3 * gaussian_filter(noise(40, 1), 1)).structure() > STRUCTURE_LIMIT


def test_padding_is_not_measured_and_an_empty_slice_has_no_measures():
    before, after = CLEAN + noise(20), CLEAN.copy()
    before[:, :100] = after[:, :100] = np.nan
    assert Pair(before, after).change().noise_before == pytest.approx(20, rel=0.05)
    assert np.isnan(Pair(0 * CLEAN, 0 * CLEAN).change()).all()


def test_the_zoom_lands_on_soft_tissue_and_not_on_bone_or_air():
    image = np.pad(np.zeros((200, 200)), 28, constant_values=-1000)
    image[50:80, 50:80] = 1000 * (np.indices((30, 30)).sum(0) % 8 < 4)
    image[170:200, 100:130] = 80 * (np.arange(30) % 8 < 4)
    row, column, _ = find_detail(image, (-160, 240), 0.14)
    assert (256 * row, 256 * column) == pytest.approx((185, 115), abs=8)


def test_anatomy_in_coarse_pixels_is_not_taken_for_noise():
    coarse = open_images(demo_file()).read()[0].clip(-1024).reshape(128, 4, 128, 4).mean((1, 3))
    noisy = np.random.default_rng(0).normal(coarse + 1000, 15).astype(np.float32)
    assert 15 < Pair(noisy, noisy).change().noise_before < 21  # The slice has a texture too.
