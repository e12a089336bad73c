"""What makes each baseline the method that its authors described."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter
from scipy.optimize import approx_fprime
from torch import nn

from frequencyct import denoise
from frequencyct.methods.blind2unblind import blind_estimate, cell_masks
from frequencyct.methods.neighbor2neighbor import draw_pairs, subsample
from frequencyct.methods.noise2detail import refine
from frequencyct.methods.noise2inverse import split_reconstructions
from frequencyct.methods.noise2sim import similar_enough
from frequencyct.methods.pixel2pixel import two_entries
from frequencyct.methods.pwls_tv import total_variation
from frequencyct.methods.registry import find_method
from frequencyct.methods.shared.blind_spots import hide, masked_error
from frequencyct.methods.shared.diagonal_pairs import diagonal_halves
from frequencyct.methods.shared.similar_pixels import similar_pixels
from frequencyct.physics.geometry import covering_geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import TORSO, draw_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import Scan


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def method(name, budget="quick", **settings):
    found = find_method(name)
    return found(found.configure(budget, settings))


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


@pytest.mark.parametrize(
    "name, count", [("zs-n2n", 21_313), ("pixel2pixel", 148_417), ("red-cnn", 1_848_865)]
)
def test_published_networks_have_their_authors_size(name, count):
    assert sum(p.numel() for p in method(name, "published").network().parameters()) == count


def test_zs_n2n_halves_share_a_ramp_and_no_noise():
    ramp = 2.0 * torch.arange(8)[:, None] + 3 * torch.arange(8)
    assert torch.equal(*diagonal_halves(ramp))
    first, second = diagonal_halves(torch.randn(400, 400))
    assert abs(correlation(first, second)) < 0.02
    assert first.var() == pytest.approx(0.5, rel=0.03)


def test_blind2unblind_never_sees_the_pixel_it_predicts():
    noisy = torch.randn(1, 1, 16, 16, requires_grad=True)
    assert (cell_masks(noisy).sum(0) == 1).all()
    network = nn.Conv2d(1, 1, 5, padding=2)
    estimate = blind_estimate(network, noisy)
    torch.testing.assert_close(estimate, blind_estimate(network, noisy, together=False))
    estimate[0, 0, 7, 9].backward()
    assert noisy.grad[0, 0, 7, 9] == 0
    assert noisy.grad[0, 0, 7, 8] != 0


def test_neighbor2neighbor_pairs_share_a_side():
    places = (100.0 * torch.arange(32)[:, None] + torch.arange(32))[None, None]
    first, second = subsample(places, draw_pairs(places))
    assert set((first - second).unique().tolist()) == {-100, -1, 1, 100}


def test_neighbor2neighbor_regulariser_vanishes_for_the_identity_alone():
    def loss(network, progress):
        torch.manual_seed(1)
        return method("neighbor2neighbor").loss(network, torch.randn(2, 1, 16, 16), progress)

    assert loss(nn.Identity(), 1.0) == loss(nn.Identity(), 0.0)
    assert loss(nn.Tanh(), 1.0) > loss(nn.Tanh(), 0.0)


@pytest.mark.parametrize("alpha", [0.5, 1.0])
def test_noisier2noise_turns_the_best_linear_fit_into_the_wiener_estimate(alpha):
    signal, noise = 2.0, 1.0
    batch = torch.randn(64, 5, 64, 64) * noise
    batch[:, 0] += signal * torch.randn(64, 64, 64)
    noisier = method("noisier2noise", alpha=alpha)
    slopes = np.array([0.5, 0.75, 1.0])
    losses = []
    for slope in slopes:
        torch.manual_seed(1)
        losses.append(noisier.loss(lambda z, slope=slope: slope * z, batch, 0).item())
    a, b, _ = np.polyfit(slopes, losses, 2)
    estimate = noisier.predict(lambda z: -b / (2 * a) * z, torch.ones(1))
    assert estimate == pytest.approx(signal**2 / (signal**2 + (1 + alpha**2) * noise**2), rel=0.02)


def test_noise2sim_drops_pixels_that_differ_by_more_than_30_hu():
    hu = np.random.default_rng(0).uniform(-100, 100, (20, 20))
    assert similar_enough(hu, hu + 29, 30).all()
    assert not similar_enough(hu, hu + 31, 30).any()


def test_noise2sim_pairs_slices_only_if_they_are_adjacent(torso):
    def result(numbers):
        return denoise(replace(torso[1], numbers=numbers), "noise2sim", {"steps": 3}).image[0]

    np.testing.assert_array_equal(result((0, 5, 10)), result((0, 6, 20)))
    assert not np.array_equal(result((0, 5, 10)), result((0, 1, 2)))


def test_noise2detail_refinement_puts_every_pixel_back():
    noisy = torch.randn(1, 1, 16, 24)
    torch.testing.assert_close(refine(nn.Identity(), noisy), noisy)
    torch.testing.assert_close(refine(lambda x: 2 * x, noisy), noisy * (2 + 4 + 4) / 3)


def test_pixel2pixel_banks_start_with_the_pixel_and_find_its_twins():
    stripes = np.tile(np.random.default_rng(0).random(20, np.float32), (20, 1))
    noisy = stripes + np.random.default_rng(1).normal(0, 1e-3, stripes.shape).astype(np.float32)
    bank = similar_pixels(noisy, 4, 7, 9)
    np.testing.assert_array_equal(bank[0], noisy)
    assert np.abs(bank - stripes)[:, 4:-4, 4:-4].max() < 0.01
    first, second = two_entries(torch.arange(4.0)[None, :, None, None].expand(1, 4, 30, 30))
    assert (first != second).all()
    assert len(second.unique()) == 4


def test_noise2void_scores_hidden_pixels_only():
    noisy = torch.randn(4, 1, 32, 32)
    hidden, mask = hide(noisy, 0.1)
    assert torch.equal(hidden[~mask], noisy[~mask])
    assert (hidden != noisy)[mask].float().mean() > 0.85
    output = torch.zeros_like(noisy, requires_grad=True)
    masked_error(output, noisy, mask).backward()
    assert torch.equal(output.grad != 0, mask)


def test_noise2inverse_splits_average_to_the_fbp_and_share_no_noise(torso):
    geometry = torso[1].geometry
    noise = np.random.default_rng(0).standard_normal(
        (geometry.views, geometry.channels), np.float32
    )
    parts = split_reconstructions(noise, geometry, 4, "cpu")
    np.testing.assert_allclose(parts.mean(0), projector(geometry).fbp(noise), atol=1e-6)
    assert abs(correlation(parts[0], parts[1])) < 0.05


def test_pwls_without_a_penalty_recovers_the_image():
    geometry = covering_geometry(32, 12.0, views=96, channels=64)
    image = draw_ellipses(TORSO, geometry) / 4
    scan = Scan(projector(geometry).forward(image[None]), geometry, NoiseModel(1e5))
    result = method("pwls-tv", beta=0, iterations=150).apply({}, scan)[0]
    assert np.abs(result - image).max() < 0.002 * image.max()


def test_the_total_variations_gradient_is_its_derivative():
    image = np.random.default_rng(0).random((5, 5))
    numeric = approx_fprime(image.ravel(), lambda x: total_variation(x.reshape(5, 5), 0.01)[0])
    np.testing.assert_allclose(total_variation(image, 0.01)[1].ravel(), numeric, atol=1e-4)
    assert total_variation(np.ones((5, 5)), 0.01)[0] == pytest.approx(0)


def test_bm3d_is_told_the_same_of_white_noise_in_either_form():
    noise = 0.1 * np.random.default_rng(0).standard_normal((64, 64, 64))
    body = np.zeros((64, 64), bool)
    body[8:56, 8:56] = True
    assert method("bm3d").describe(noise, body) == pytest.approx(0.1, rel=0.02)
    assert method("bm3d-psd").describe(noise, body).mean() == pytest.approx(
        64 * 64 * 0.01, rel=0.02
    )
    coloured = method("bm3d-psd").describe(gaussian_filter(noise, (0, 1, 1)), body)
    assert coloured[0, 0] > 100 * coloured[32, 32]
