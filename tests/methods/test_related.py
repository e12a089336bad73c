"""The statistics that the related systems rest on."""

import numpy as np
import pytest
import torch
from pydicom import Dataset
from pydicom.pixels import apply_windowing
from scipy.stats import norm, poisson

from frequencyct.methods.lota_n2n import local_trace
from frequencyct.methods.noise2match import matching_terms, warp
from frequencyct.methods.parm import Parm, ParmSettings, thin
from frequencyct.methods.physics_pairs import branches, infer_photons, rescaled
from frequencyct.methods.score import Score, cut_off, rapsd, start_time
from frequencyct.methods.sswl_idn.method import Bottleneck, window_level
from frequencyct.pipeline.arrays import denoise
from frequencyct.study.datasets.pairs import scale_dose


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("rate", [0.25, 30.0, 1e5])
def test_thinned_views_sum_to_the_counts_and_are_uncorrelated(rate):
    counts = torch.poisson(torch.full((100_000,), rate))
    first, second = thin(counts)
    assert torch.equal(first + second, counts)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    assert first.var() == pytest.approx(rate / 2, rel=0.03)


def test_parm_conserves_each_frames_photons_and_smooths_them():
    rng = np.random.default_rng(0)
    stack = [rng.poisson(rate, (48, 48)).astype(np.float32) for rate in (2, 5)]
    parm = Parm(ParmSettings(steps=60))
    state = parm.fit_counts(stack, [np.ones((48, 48), bool)] * 2)
    for frame in stack:
        rate = parm.rate(state, frame)
        assert rate.sum() == pytest.approx(frame.sum(), rel=1e-5)
        assert rate.std() < frame.std() / 2


@pytest.mark.parametrize("reading, prior", [(3.4, 6.0), (-2.0, 1.5), (520.0, 480.0)])
def test_photons_are_drawn_from_their_posterior(reading, prior):
    k = np.arange(1000)
    exact = poisson.pmf(k, prior) * norm.pdf(reading - k, scale=10**0.5)
    mean = np.average(k, weights=exact)
    drawn = infer_photons(
        np.full(40_000, reading), np.full(40_000, prior), 10, np.random.default_rng(0)
    )
    assert drawn.mean() == pytest.approx(mean, abs=0.08)
    assert drawn.var() == pytest.approx(np.average((k - mean) ** 2, weights=exact), rel=0.05)


@pytest.mark.parametrize("rate", [8.0, 5000.0])
def test_branches_have_the_intended_variance_and_no_correlation(rate):
    rng, prior = np.random.default_rng(0), np.full(60_000, rate)
    reading = rng.poisson(prior) + rng.normal(0, 10**0.5, prior.shape)
    pair = branches(reading, prior, 10, rng)
    np.testing.assert_allclose(pair.mean(0), reading, atol=1e-9)
    assert pair.var(1) == pytest.approx([2 * (rate + 10)] * 2, rel=0.03)
    assert abs(np.corrcoef(pair)[0, 1]) < 0.02
    assert rescaled(pair, prior).var(1) == pytest.approx([rate + 10] * 2, rel=0.03)


def test_the_local_trace_does_not_let_cells_cancel():
    error, residual = torch.randn(2, 1, 1, 32, 32)
    assert local_trace(error, residual, 8) >= (error * residual).mean().abs()
    halves = torch.ones(1, 1, 16, 16)
    halves[..., 8:] = -1
    assert local_trace(halves, torch.ones_like(halves), 8) == 1


def test_warping_moves_by_pixels():
    image, shift = torch.randn(1, 1, 8, 12), torch.zeros(1, 2, 8, 12)
    torch.testing.assert_close(warp(image, shift), image)
    shift[:, 0] = 2
    torch.testing.assert_close(warp(image, shift)[..., :-2], image[..., 2:])


def test_only_the_matching_term_trains_the_matcher():
    source, target, noisy = torch.rand(3, 1, 1, 8, 8, requires_grad=True)
    shift = torch.rand(1, 2, 8, 8, requires_grad=True)
    denoising, matching = matching_terms(source, target, noisy, shift)
    assert torch.autograd.grad(denoising, shift, allow_unused=True, retain_graph=True) == (None,)
    assert torch.autograd.grad(matching, shift)[0].abs().sum() > 0


def test_the_window_pretext_is_dicoms_windowing():
    header = Dataset()
    header.update(
        dict(
            WindowCenter=40,
            WindowWidth=300,
            PhotometricInterpretation="MONOCHROME2",
            BitsStored=8,
            PixelRepresentation=0,
        )
    )
    hu = np.linspace(-300, 400, 50)
    np.testing.assert_allclose(255 * window_level(hu, 40, 300), apply_windowing(hu, header))


@torch.no_grad()
def test_the_bottlenecks_kl_is_that_from_a_unit_normal():
    bottleneck, x = Bottleneck(3, 5), torch.randn(2, 3, 12, 12)
    assert bottleneck(x).shape == x.shape
    mean, log_variance = bottleneck.encode(torch.nn.functional.avg_pool2d(x, 3).flatten(1)).chunk(
        2, 1
    )
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(
        normal(mean, (log_variance / 2).exp()), normal(0, 1)
    )
    torch.testing.assert_close(bottleneck.kl, expected.mean())


def test_white_noise_has_a_flat_spectrum_until_it_is_cut_off():
    noise = torch.randn(400, 1, 32, 32)
    radii, power = rapsd(noise)
    np.testing.assert_allclose(power, 1, rtol=0.08)
    assert rapsd(cut_off(noise, 0.5))[1][radii > 0.56].max() < 1e-10


def test_a_higher_cut_off_gives_an_earlier_start():
    image = torch.randn(8, 1, 64, 64).cumsum(-1).cumsum(-2) / 30
    shares = torch.cumprod(1 - torch.linspace(1e-4, 0.02, 1000), 0)
    times = [start_time(image, cutoff, shares) for cutoff in (0.1, 0.3, 0.8)]
    assert times[0] > times[1] > times[2]


@pytest.mark.skipif(bool(Score.unavailable()), reason="needs diffusers")
def test_score_takes_a_pretrained_colour_pipeline(tmp_path, torso):
    from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel

    unet = UNet2DModel(
        16,
        block_out_channels=(8,),
        down_block_types=("DownBlock2D",),
        up_block_types=("UpBlock2D",),
        norm_num_groups=4,
    )
    DDPMPipeline(unet, DDPMScheduler()).save_pretrained(tmp_path)
    scan = torso[1].take([0])
    image = denoise(scan, "score", {"pipeline": str(tmp_path)}).image
    assert np.corrcoef(image.ravel(), torso[0].ravel())[0, 1] > 0.9
    assert not np.allclose(
        image, denoise(scan, "score", {"steps": 0, "scaling": "range"}).image, atol=10
    )


@pytest.mark.parametrize("wanted, factor", [(1, 0), (0.25, 1), (0.05, 2.5166)])
def test_dose_scaling_of_paired_images(wanted, factor):
    assert scale_dose(np.array(11.0), np.array(10.0), 0.25, wanted) == pytest.approx(
        10 + factor, abs=1e-4
    )
