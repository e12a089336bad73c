from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from frequencyct.evaluation.lesions import Sites
from frequencyct.evaluation.observer import detectability, held_out_scores, over_sites
from frequencyct.evaluation.transfer import (
    deviation_of,
    half_point,
    repeat_spectrum,
    transfer_function,
)
from frequencyct.physics.noise.imperfections import with_blur, with_bowtie
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import Ellipse, draw_ellipses, project_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.simulate import Protocol


def observed(sites, images):
    return held_out_scores(sites.channels(np.subtract(*sites.present_and_absent(images))))


def in_white_noise(contrast, seed=0, draws=6):
    rng = np.random.default_rng(seed)
    sites = Sites(gaussian_filter(rng.normal(30, 200, (400, 400)), 3), 1.0, 6.0)
    lesions = contrast * np.stack([sites.draw(0), sites.draw(1)])[:, None]
    return sites, sites.reference + lesions + rng.normal(0, 25, (2, draws, 400, 400))


def test_the_observer_recovers_the_analytic_detectability_in_white_noise():
    sites, images = in_white_noise(-10)
    ideal = 10 * np.linalg.norm(sites.shape) / 25
    found = over_sites(detectability, observed(sites, images))
    assert found.value == pytest.approx(ideal, rel=0.05)
    assert found.high - found.low < 0.3


def test_with_no_lesion_a_held_out_template_detects_nothing():
    values = []
    for seed in range(30):
        values.append(
            detectability(held_out_scores(np.random.default_rng(seed).normal(size=(30, 2, 6))))
        )
    assert abs(np.mean(values)) < 0.15  # A template scored on its own sites would give 0.45.


def test_an_eraser_loses_detectability_and_a_dimmer_only_contrast():
    sites, images = in_white_noise(-10, draws=2)
    plain, noise = observed(sites, images), np.random.default_rng(1).normal(0, 25, images.shape)
    assert detectability(observed(sites, images + noise)) / detectability(plain) == pytest.approx(
        0.5**0.5, abs=0.08
    )
    assert detectability(observed(sites, images / 2)) == pytest.approx(detectability(plain))
    kept = sites.contrast(np.subtract(*sites.present_and_absent(images / 2))).mean()
    assert kept == pytest.approx(-5, abs=0.4)


def test_fbps_detectability_grows_as_the_root_of_the_dose():
    geometry, rng = Protocol(views=272, channels=136).geometry(96, 2.0), np.random.default_rng(0)
    water, physics = [Ellipse(0.0192, 90, 90)], projector(geometry)
    sites = Sites((draw_ellipses(water, geometry) / 0.0192 - 1) * 1000, 2.0, 5.0)
    clean = project_ellipses(water, geometry) + physics.forward(
        np.stack([[sites.draw(0)] * 20, [sites.draw(1)] * 20]) * 0.0004
    )
    low, high = (
        detectability(observed(sites, physics.fbp(NoiseModel(n).sample(clean, rng)) * 1e3))
        for n in (1e4, 4e4)
    )
    assert high / low == pytest.approx(2, rel=0.1)


@given(st.floats(2, 12), st.integers(0, 99))
def test_the_layouts_share_out_the_sites_and_keep_to_soft_tissue(diameter, seed):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=(150, 150)), 15)
    sites = Sites(np.where(field > 0, 40.0, -1000.0), 1.0, diameter)
    first, second = sites.draw(0), sites.draw(1)
    assert not (first * second).any() and not (first + second)[field <= 0].any()
    area = len(sites.layout) * np.pi * diameter**2 / 4
    assert (first + second).sum() == pytest.approx(area, rel=0.05)


def test_the_spectrum_of_repeats_integrates_to_their_variance_on_any_background(torso):
    hu = torso[0]
    draws = hu + np.random.default_rng(0).normal(0, 12, (8, 2, *hu.shape))
    spectrum = repeat_spectrum(draws, hu > -500, 1.5)
    assert spectrum.sum() / (len(spectrum) * 1.5) ** 2 == pytest.approx(144, rel=0.03)
    assert deviation_of(spectrum, 1.5) == pytest.approx(12, rel=0.02)


@pytest.mark.parametrize("sigma_mm", [0.6, 1.2])
def test_the_transfer_function_recovers_a_gaussian_blur_under_noise(sigma_mm):
    true = draw_ellipses([Ellipse(300, 15, 15, 0.3, 0.2)], Protocol().geometry(56, 0.75))[None]
    seen = gaussian_filter(true, (0, sigma_mm / 0.75, sigma_mm / 0.75))
    seen += 7 + np.random.default_rng(0).normal(0, 2, seen.shape)
    frequency, transfer = transfer_function(seen, true, 0.75)
    np.testing.assert_allclose(
        transfer, np.exp(-2 * (np.pi * sigma_mm * frequency) ** 2), atol=0.06
    )
    expected = np.sqrt(np.log(2) / 2) / (np.pi * sigma_mm)
    assert half_point(frequency, transfer) == pytest.approx(expected, rel=0.03)
    assert np.isnan(half_point(*transfer_function(true, true, 0.75)))


def test_a_bowtie_adds_noise_at_the_ends_and_a_blur_correlates_it():
    clean, model = np.ones((20_000, 21), np.float32), NoiseModel(1e5)
    bowtie = with_bowtie(clean, model, np.random.default_rng(0))
    np.testing.assert_allclose(bowtie.mean(0), 1, atol=1e-3)
    assert bowtie.var(0)[[0, 10]] == pytest.approx([10 * np.e / 1e5, np.e / 1e5], rel=0.04)
    blurred = with_blur(clean, replace(model, electronic_variance=0), np.random.default_rng(0))
    assert np.corrcoef(blurred[:, 9], blurred[:, 10])[0, 1] > 0.4
    assert abs(np.corrcoef(blurred[1:, 9], blurred[:-1, 9])[0, 1]) < 0.03
