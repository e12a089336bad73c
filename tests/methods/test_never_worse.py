"""The default method leaves no image worse than it was, and still removes noise that is plain."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from frequencyct import denoise_images, open_images
from frequencyct.evaluation.known_truth import sample
from frequencyct.evaluation.spots import false_spots
from frequencyct.methods.shared.restraint import restrained
from frequencyct.physics.geometry import covering_geometry
from frequencyct.physics.phantoms import TORSO, draw_ellipses
from frequencyct.physics.units import to_hu

SHORT = {"steps": 100}
ABDOMEN = gaussian_filter(to_hu(draw_ellipses(TORSO, covering_geometry(160, 2.4))), 0.7)


def rms(x):
    return np.sqrt(np.mean(np.square(x), (-2, -1)))


def white(deviation, shape=ABDOMEN.shape, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, shape).astype(np.float32)


@pytest.mark.parametrize("seed", [19, 31, 43, 102, 155, 189, 205, 332, 534])
def test_textures_with_and_without_noise_are_no_worse(seed):
    case = sample(seed)
    result = denoise_images(case.noisy, case.pixel_mm, settings=SHORT)
    assert case.error(result) <= case.allowed(), case.name


@pytest.mark.parametrize("deviation", [3, 60])
def test_plain_noise_is_removed_however_faint(deviation):
    result = denoise_images(ABDOMEN + white(deviation), 2.4, settings=SHORT)
    assert rms(result - ABDOMEN) < 0.72 * deviation


def test_an_image_without_noise_is_returned_as_it_is():
    np.testing.assert_allclose(denoise_images(ABDOMEN, 2.4), ABDOMEN, atol=0.01)


def test_slices_unlike_the_rest_of_a_series_are_not_harmed():
    truth, deviations = np.stack([ABDOMEN] * 7), np.array([20, 20, 20, 0, 2, 200, 20])
    truth[6, 70:76, 60:66] = 25_000
    noisy = truth + white(1, truth.shape) * deviations[:, None, None].astype(np.float32)
    errors = rms(denoise_images(noisy, 2.4, settings={"steps": 50}) - truth)
    assert (errors <= deviations + 0.01).all() and (errors[:3] < 13).all()


def test_a_change_that_holds_no_noise_is_undone_and_one_that_overshoots_is_held():
    anatomy, noise, probe = 30 * gaussian_filter(white(10, seed=1), 1), white(10), white(10, seed=2)
    detail, probe_detail = (x - gaussian_filter(x, 2) for x in (anatomy + noise / 20, probe / 20))
    assert (
        rms(restrained(anatomy + noise / 20, detail, probe / 20, probe_detail)) < rms(detail) / 20
    )
    assert rms(restrained(noise, noise, probe, probe) - noise) < 1.5
    assert rms(restrained(noise, 1.6 * noise, probe, 1.6 * probe) - noise) < 2


def test_noise_does_not_come_back_as_calcified_plaque():
    """Vessels of 45 HU lie in fat. The rims of such discs are where noise peaks stand out most."""
    rows, columns = np.indices((192, 192))
    vessels = np.hypot(rows % 32 - 16, columns % 32 - 16) < 10
    radius = np.hypot(rows - 96, columns - 96)
    vessels &= radius < 80  # Beside the skin, some noise is left.
    body = radius < 88
    truth = gaussian_filter(np.where(body, np.where(vessels, 45.0, -100.0), -1000.0), 0.7)
    noise = gaussian_filter(white(1, (3, 192, 192)), (0, 0.6, 0.6))
    noisy = (truth + 48 * noise / noise.std()).astype(np.float32)
    result = denoise_images(noisy, 0.86)
    assert noisy.max() > 200 and result.max() < 110
    assert sum(false_spots(result, truth, 0.86)) <= 6  # The noisy slices have over 1,500.


def test_a_real_brain_loses_its_faint_noise(real_data):
    volume = open_images(real_data / "awkward/gantry_tilt_uneven_spacing/13.dcm")
    (head,) = volume.read([0])
    before, after = (
        np.median(np.abs(np.diff(x[200:300, 200:300])))
        for x in (head, denoise_images(head, volume.pixel_mm, settings=SHORT))
    )
    assert after < 0.7 * before
