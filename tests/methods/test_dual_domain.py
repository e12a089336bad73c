from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from frequencyct import denoise, denoise_images
from frequencyct.methods.dual_domain import method as dual_domain
from frequencyct.methods.dual_domain.adaptive_filter import AdaptiveFilter
from frequencyct.methods.dual_domain.consistency import make_consistent
from frequencyct.methods.dual_domain.network import Fusion
from frequencyct.methods.dual_domain.routes import route
from frequencyct.methods.dual_domain.settings import DualDomainSettings
from frequencyct.physics.geometry import inscribed_circle
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import TORSO, project_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.simulate import Protocol, add_noise
from frequencyct.pipeline.sources import images
from frequencyct.scan import Scan

SHORT = {"steps": 100}


def noise_layers(scan, limits, seed):
    return route(scan, DualDomainSettings(limits=limits), 2, np.random.default_rng(seed)).layers(
        "cpu"
    )


def rmse(image, hu):
    return np.sqrt(np.mean((image - hu) ** 2))


@given(st.floats(0.02, 3))
def test_the_filter_brings_noise_to_its_limit_and_leaves_quiet_rays(limit):
    variance = np.ones((400, 100), np.float32)
    variance[:, 50:] = 0.01
    noise = np.sqrt(variance) * np.random.default_rng(0).standard_normal(variance.shape, "f")
    filtered = AdaptiveFilter(variance, [limit], True)(noise)[0]
    assert filtered[:, 8:40].var() == pytest.approx(min(limit, 1), rel=0.25)
    np.testing.assert_array_equal(filtered[:, 50:], noise[:, 50:])


def test_a_pairs_errors_are_uncorrelated_in_every_layer(torso):
    clean = replace(torso[1].take([0]), sinogram=project_ellipses(TORSO, torso[1].geometry)[None])
    first, second = (noise_layers(add_noise(clean, clean.noise, k), (4, 0.15), k) for k in (0, 1))
    error = torch.tensor(first.images - second.images)[:, first.body] / 2**0.5
    given, target = dual_domain.recorrupt(error, torch.tensor(first.noise[0][:, first.body]), 0.5)
    for layer in 0, 1:
        assert np.corrcoef(error[layer], error[0])[0, 1] > 0.4
        assert abs(np.corrcoef(given[layer], target[0])[0, 1]) < 0.08


def test_the_return_to_the_data_solves_its_normal_equations():
    geometry, rng = Protocol(views=32, channels=20).geometry(12, 1.0), np.random.default_rng(0)
    physics, inside = projector(geometry), inscribed_circle(12)
    matrix = physics.forward(np.eye(144).reshape(-1, 12, 12)[inside.ravel()]).reshape(-1, 640).T
    y, variance = rng.normal(size=(32, 20)), rng.uniform(0.5, 9, (32, 20))
    estimate, weighted = rng.normal(size=(12, 12)) * inside, matrix.T / variance.ravel()
    exact = np.linalg.solve(
        weighted @ matrix + 4 * np.eye(inside.sum()), weighted @ y.ravel() + 4 * estimate[inside]
    )
    found = make_consistent(estimate, 0.5, y, variance, physics, 40)
    np.testing.assert_allclose(found[inside], exact, atol=1e-3)


@pytest.mark.parametrize("case", ["starved", "photons unknown", "not in HU"])
def test_it_beats_the_best_gaussian(case, torso):
    hu, scan = torso[0], torso[1].take([0])
    if case == "starved":
        clean = replace(scan, sinogram=project_ellipses(TORSO, scan.geometry)[None])
        scan = add_noise(clean, NoiseModel(3000), 0)
    elif case == "photons unknown":
        scan = replace(scan, noise=None)
    else:
        scan, hu = replace(scan, mu_water=None), 0.0192 * (1 + hu / 1000)
    filtered = (
        denoise(scan, "sinogram-gaussian", {"sigma": s}).image for s in (0.4, 0.6, 0.9, 1.3)
    )
    assert rmse(denoise(scan, settings=SHORT).image, hu) < 0.85 * min(rmse(x, hu) for x in filtered)


def test_tiles_give_what_the_whole_slice_gives():
    torch.manual_seed(0)
    network, x = Fusion(3, 4, 3), torch.randn(1, 3, 300, 530)
    torch.nn.init.normal_(network.last.weight)
    with torch.no_grad():
        torch.testing.assert_close(
            *(f(x, x.abs() + 1) for f in (network, network.in_tiles)), atol=1e-4, rtol=1e-4
        )


def test_an_image_is_not_projected_unless_its_sinogram_is_read(torso, monkeypatch):
    projected, project = [], images.project_image
    monkeypatch.setattr(images, "project_image", lambda *a: projected.append(1) or project(*a))
    stack = torso[0] + np.random.default_rng(0).normal(0, 30, (3, 96, 96))
    assert rmse(denoise_images(stack, 4.0, settings={"steps": 30}), torso[0]) < 25
    assert not projected
    denoise_images(stack, 4.0, "pwls-tv", settings={"iterations": 1})
    assert len(projected) == 3


def test_an_empty_scan_stays_empty(torso):
    empty = replace(torso[1], sinogram=np.zeros_like(torso[1].sinogram), noise=None)
    assert np.abs(denoise(empty, settings={"steps": 5}).image + 1000).max() < 1


def test_many_slices_share_one_fit_of_bounded_size(torso, monkeypatch):
    fits, train = [], dual_domain.train
    monkeypatch.setattr(dual_domain, "_MOST_SLICES", 8)
    monkeypatch.setattr(dual_domain, "train", lambda *a: fits.append(a[2].steps) or train(*a))
    result = denoise(replace(torso[1].take([0, 1, 2] * 4), numbers=()), settings={"steps": 3})
    assert fits == [6]
    assert result.sinogram.shape == (12, 272, 136)


def test_a_wrong_photon_count_costs_little(torso):
    hu, scan = torso[0], torso[1].take([0])
    right, wrong = (
        rmse(denoise(replace(scan, noise=NoiseModel(photons)), settings=SHORT).image, hu)
        for photons in (scan.noise.photons, 3 * scan.noise.photons)
    )
    assert wrong < 1.06 * right


def test_few_views_leave_no_streaks_in_the_air():
    geometry = Protocol(beam="parallel", views=90, channels=200).geometry(160, 4.0)
    clean = Scan(project_ellipses(TORSO, geometry)[None], geometry, None)
    scan, air = add_noise(clean, NoiseModel(1e6), 0), np.s_[0, 20:45, 50:110]
    streaks = [
        denoise(scan, *method).image[air].std() for method in (["fbp"], ["dual-domain", SHORT])
    ]
    assert streaks[1] < 0.4 * streaks[0]


@pytest.mark.parametrize("passed, returns", [(1.0, True), (0.3, False)])
def test_the_rays_of_a_blurring_detector_are_not_returned_to(passed, returns, torso):
    scan = replace(torso[1].take([0]), noise=NoiseModel(1.2e4, 10, np.linspace(1, passed, 9)))
    results = []
    for iterations in 0, 8:
        stages = route(scan, DualDomainSettings(iterations=iterations), 2, np.random.default_rng(0))
        layers = stages.layers("cpu")
        results.append(stages.return_to_data(layers.images[0] - layers.images[-1], layers))
    assert np.array_equal(*results) != returns
