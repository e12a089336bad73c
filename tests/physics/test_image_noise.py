"""The noise that is found in an image is its noise, and never its anatomy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from frequencyct.evaluation.known_truth import sample
from frequencyct.physics.embedding import crop, embed, measured_pixels
from frequencyct.physics.noise.images.measure import measure_texture
from frequencyct.physics.phantoms import Ellipse, project_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.simulate import Protocol


def found_in(hu, unit=1.0):
    """A draw of the noise that is found in an image, and its variance, in HU."""
    grid = unit * (embed(hu) + 1000)
    texture = measure_texture(grid, measured_pixels(hu[None])[0], unit * 1000)
    both = np.zeros((2, *grid.shape))
    both[(..., *texture.box)] = texture.draw(1, np.random.default_rng(0))[0], texture.variance()
    drawn, variance = crop(both, hu.shape)
    return drawn / unit, variance / unit**2


@pytest.mark.parametrize("kernel, exponent", [("ramp", 1.0), ("hann", 0.25)])
def test_drawn_noise_has_an_images_level_grain_and_streaks(kernel, exponent):
    geometry, rng = Protocol(views=544, channels=272).geometry(192, 2.0), np.random.default_rng(0)
    physics, p = projector(geometry), project_ellipses([Ellipse(0.0192, 150, 90)], geometry)
    noise = physics.fbp(0.01 * np.exp(exponent * p / 2) * rng.normal(size=p.shape), kernel)
    drawn, variance = found_in(to_hu(physics.fbp(p, kernel) + noise))

    def spreads(x):
        parts = x, np.diff(x, axis=0), np.diff(x, axis=1)
        return [np.std(part[70:122, 40:152]) for part in parts]

    assert spreads(drawn) == pytest.approx(spreads(noise / 0.0192 * 1000), rel=0.2)
    assert variance[70:122, 40:152].mean() == pytest.approx(spreads(drawn)[0] ** 2, rel=0.1)


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_no_more_noise_is_found_than_a_denoiser_could_safely_remove(seed):
    case = sample(seed)
    assert np.sqrt(found_in(case.noisy)[1].mean()) < 1.5 * case.error(case.noisy) + 2


@pytest.mark.parametrize("unit", [1e-5, 12.0])
def test_the_unit_does_not_matter(unit):
    disc = gaussian_filter(1000.0 * (np.hypot(*(np.indices((96, 96)) - 48)) < 30), 1) - 1000
    noisy = np.random.default_rng(0).normal(disc, 20).astype(np.float32)
    variance = found_in(noisy)[1]
    assert np.sqrt(variance.mean()) == pytest.approx(20, rel=0.1)
    np.testing.assert_allclose(found_in(noisy, unit)[1], variance, rtol=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (16, 16), (17, 200)])
def test_a_small_image_is_no_trouble(shape):
    drawn, variance = found_in(np.random.default_rng(0).normal(0, 20, shape).astype(np.float32))
    assert np.isfinite(drawn).all() and variance.mean() < 1.3 * 20**2
