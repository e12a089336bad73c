import numpy as np
import pytest
import torch
from inputs import GEOMETRY, noisy_series
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from frequencyct import InputError, compare, denoise_file, open_images
from frequencyct.cli import main
from frequencyct.physics.phantoms import TORSO, draw_ellipses
from frequencyct.physics.units import to_hu

TRUTH = np.stack([draw_ellipses(TORSO, GEOMETRY)] * 2)
NOISY = np.random.default_rng(0).normal(TRUTH, [[[0.001]], [[0.003]]]).astype(np.float32)


@pytest.mark.parametrize(
    ("unit", "window", "ends"),
    [(to_hu, None, (-1000, 1000)), (to_hu, (0, 80), (0, 80)), (np.copy, None, (None, None))],
)
def test_the_scores_are_scikit_images(unit, window, ends):
    scores = compare(torch.from_numpy(unit(NOISY)), unit(TRUTH), window)
    pair = unit(TRUTH).clip(*ends), unit(NOISY).clip(*ends)
    span = np.ptp(ends if ends[1] else TRUTH)
    psnr = peak_signal_noise_ratio(*pair, data_range=span)
    ssim = structural_similarity(*pair, data_range=span, channel_axis=0)
    assert (scores["psnr"], scores["ssim"]) == pytest.approx((psnr, ssim), abs=1e-4)


def test_the_command_scores_one_format_against_another(tmp_path, capsys):
    series = noisy_series(tmp_path / "series", 2)
    denoise_file(series, tmp_path / "a.nii.gz", "fbp-hann")
    assert main(["compare", str(tmp_path / "a.nii.gz"), str(series)]) == 0
    pair = (open_images(path).read().clip(-1000, 1000) for path in (series, tmp_path / "a.nii.gz"))
    assert (
        f"psnr: {peak_signal_noise_ratio(*pair, data_range=2000):.2f}"[:-1]
        in capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((NOISY[0], TRUTH), r"\(1, 64, 64\), but the reference has \(2, 64, 64\)"),
        ((NOISY, 0 * TRUTH), "constant"),
        ((np.where(TRUTH > 0.03, np.nan, NOISY), TRUTH), "NaN"),
        ((NOISY, TRUTH, (400, 40)), "the lowest value"),
    ],
)
def test_images_that_cannot_be_compared_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        compare(*arguments)


def test_a_pattern_of_zeros_and_ones_is_not_taken_for_hu():
    bars = np.tile(np.arange(64) // 16 % 2, (64, 1))
    assert compare(bars + 0.1, bars)["psnr"] == pytest.approx(20)
