import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from frequencyct.evaluation.metrics import fidelity
from frequencyct.evaluation.regions import (
    Square,
    find_regions,
    noise_power_spectrum,
    radial_profile,
    snr_and_cnr,
)
from frequencyct.evaluation.variance_law import fit_law, variance_by_thickness
from frequencyct.physics.noise.model import NoiseModel


def test_a_known_error_gives_the_known_scores():
    reference = np.zeros((64, 64), np.float32)
    scores = fidelity(reference + 20, reference, in_hu=True)
    assert (scores["psnr"], scores["bias_hu"], scores["rmse_hu"]) == pytest.approx((40, 20, 20))
    assert scores["psnr"] - scores["psnr_soft"] == pytest.approx(20 * np.log10(5))


def test_errors_outside_the_window_or_the_body_do_not_count(torso):
    hu = torso[0]
    scores = fidelity(np.where(hu < -999, -1400, hu + 1), hu, in_hu=True)
    assert scores["psnr"] > 66
    assert abs(scores["bias_hu"]) < 10


def test_data_that_is_not_in_hu_is_scored_on_its_own_range():
    reference = np.linspace(1, 3, 400).reshape(20, 20)
    assert fidelity(reference + 0.02, reference, in_hu=False)["psnr"] == pytest.approx(40)


def test_the_noise_power_spectrum_integrates_to_the_variance():
    noise = gaussian_filter(
        np.random.default_rng(0).normal(0, 9, (50, 32, 32)), (0, 1, 1), mode="wrap"
    )
    spectrum = noise_power_spectrum(noise, 0.7)
    assert spectrum.sum() / (32 * 0.7) ** 2 == pytest.approx(noise.var((1, 2)).mean())
    frequency, power = radial_profile(spectrum, 0.7)
    np.testing.assert_allclose(
        power[:8], 81 * 0.49 * np.exp(-((2 * np.pi * frequency[:8] * 0.7) ** 2)), rtol=0.2
    )


def test_snr_and_cnr_of_known_regions():
    image = np.random.default_rng(0).normal(1000, 10, (200, 200))
    image[:100] += 50
    assert snr_and_cnr(image, Square(0.2, 0.5, 0.3), Square(0.8, 0.5, 0.3)) == pytest.approx(
        (105, 5), rel=0.03
    )


def test_regions_are_found_in_flat_tissue(torso):
    for square in find_regions(torso[0] + 1000):
        assert square.cut(torso[0]).min() > -200
        assert square.cut(torso[0]).std() < 15


@pytest.mark.parametrize("known", [True, False])
def test_the_variance_law_tells_photon_noise_from_constant_noise(known):
    clean, rng = (
        np.tile(np.linspace(0, 6, 400, dtype=np.float32), (500, 1)),
        np.random.default_rng(0),
    )
    photon, constant = NoiseModel(1e5).sample(clean, rng), clean + rng.normal(0, 0.01, clean.shape)
    slopes = [
        fit_law(variance_by_thickness(y, clean if known else None))[0] for y in (photon, constant)
    ]
    assert slopes == pytest.approx([1, 0], abs=0.03)
