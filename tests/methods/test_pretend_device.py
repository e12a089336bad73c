"""What can be known of the GPU path without a GPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from pretend_device import Crossings, hollow_gpu, pretend_gpu
from running import first_image, fitted

from frequencyct.io.images.volume import HeldVolume
from frequencyct.methods.noise2match import warp
from frequencyct.methods.registry import all_methods
from frequencyct.methods.shared.networks import fill
from frequencyct.methods.sswl_idn.method import resampled
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses, project_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.projection.torch_backend import TorchProjector
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.finishing import unchanged
from frequencyct.pipeline.simulate import Protocol, add_noise
from frequencyct.pipeline.sources.images import Images
from frequencyct.pipeline.sources.scans import HeldScan
from frequencyct.scan import Scan

METHODS = all_methods()
LEARNED = [name for name, method in METHODS.items() if method.learned()]
GIB_ALLOWED = {"quick": 2, "published": 16}
PROJECTOR_GIB = 3


def phantom_scan(pixels, views, channels, dose=0.01):
    protocol = Protocol(views=views, channels=channels)
    geometry = protocol.geometry(pixels, TORSO_FIELD_MM / pixels)
    clean = Scan(np.stack([project_ellipses(TORSO, geometry)] * 2), geometry, None)
    return draw_ellipses(TORSO, geometry, 1), add_noise(clean, protocol.noise(dose), 0)


def of(name, settings):
    """Those of the settings that a method has."""
    return {
        key: settings[key] for key in settings.keys() & METHODS[name].settings_class.model_fields
    }


@pytest.mark.parametrize("name", METHODS)
def test_a_method_gives_on_a_device_what_it_gives_on_the_cpu(name, make):
    clean, scan = phantom_scan(50, 96, 72)
    few = {"steps": 4, "iterations": 2, "reverse_steps": 2, "pretext_length": 0.5}
    runner = make(name, **of(name, few))
    expected = first_image(runner, scan, fitted(runner, scan, clean))
    with pretend_gpu():
        runner = replace(runner, device="meta")
        image = first_image(runner, scan, fitted(runner, scan, clean))
    assert np.sqrt(np.mean((image - expected) ** 2)) < 2


@pytest.mark.filterwarnings("ignore:.*meta parameter")  # The pretend device does take the values.
@pytest.mark.parametrize("kind", ["images", "projections", "few views, not in HU"])
def test_the_default_method_fetches_only_its_result_from_the_device(kind, make, monkeypatch):
    _, scan = phantom_scan(50, 20 if "few" in kind else 96, 72)
    source = HeldScan(replace(scan, mu_water=None) if "few" in kind else scan)
    if kind == "images":
        noise = np.random.default_rng(0).normal(0, 30, (2, 96, 96))
        source = Images(HeldVolume(to_hu(phantom_scan(96, 16, 16)[0]) + noise, 4.0))
    runner, expected, found = make("dual-domain", steps=10), {}, {}
    state = runner.fit(source)
    runner.run(source, expected, state=state)
    traced, fetched, trace, fetch = [], [], TorchProjector._traced, Crossings.__torch_function__

    def counting(self, func, types, args=(), kwargs=None):
        fetched.extend([args[0].shape] if func is torch.Tensor.numpy and args[0].is_meta else [])
        return fetch(self, func, types, args, kwargs)

    monkeypatch.setattr(Crossings, "__torch_function__", counting)
    monkeypatch.setattr(TorchProjector, "_traced", lambda self: traced.append(1) or trace(self))
    projector.cache_clear()
    with pretend_gpu():
        replace(runner, device="meta").run(source, found, state=state)
    assert len(fetched) == 2 and len(traced) == (kind == "projections")
    plain = source.output(unchanged(source.scan([1])))
    assert np.std(found[1].image - expected[1].image) < 0.02 * np.std(plain - expected[1].image)


def test_other_processes_get_slices_ready_for_the_device(make, monkeypatch):
    source, results = HeldScan(phantom_scan(50, 96, 72)[1].take([0, 1, 0])), []
    state = (runner := make("dual-domain", steps=4)).fit(source)
    for count in 1, 2:
        monkeypatch.setattr("frequencyct.pipeline.runner.worker_count", lambda _, n=count: n)
        with pretend_gpu():
            replace(runner, device="meta").run(source, finished := {}, state=state)
        results.append([finished[index].image for index in range(3)])
    np.testing.assert_allclose(*results, atol=0.01)


@pytest.mark.parametrize(
    "mistake, complaint",
    [
        (lambda x: x + torch.ones(3), "mixes"),
        (lambda x: x.numpy(), "NumPy"),
        (lambda x: x.index_add(0, x.long(), x), "different sum"),
        (lambda x: torch.rand(3, generator=torch.Generator(), device=x.device), "generator"),
    ],
)
def test_the_pretend_device_catches_mistakes(mistake, complaint):
    with pretend_gpu(), pytest.raises((RuntimeError, TypeError), match=complaint):
        mistake(torch.ones(3, device="meta"))


def test_the_repeatable_operations_are_torchs_own():
    torch.manual_seed(0)
    x, shift = torch.randn(2, 1, 13, 10), 3 * torch.randn(2, 2, 13, 10)
    torch.testing.assert_close(fill(x, 8), F.pad(x, (0, 6, 0, 3), mode="replicate"))
    torch.testing.assert_close(resampled(x, (4, 4), "area"), F.adaptive_avg_pool2d(x, 4))
    torch.testing.assert_close(
        resampled(x, (30, 21), "linear"), F.interpolate(x, (30, 21), mode="bilinear")
    )
    across, down = (
        (torch.arange(10) + shift[:, 0]) / 9,
        (torch.arange(13)[:, None] + shift[:, 1]) / 12,
    )
    grid = 2 * torch.stack([across, down], -1) - 1
    torch.testing.assert_close(warp(x, shift), F.grid_sample(x, grid, "bilinear", "border", True))


@pytest.fixture(scope="module")
def largest():
    """A scan of the size of 2DeteCT's, which are the largest of the `paper` study."""
    return phantom_scan(1024, 3600, 956, dose=0.1)


@pytest.mark.slow
def test_the_projector_fits_a_gpu(largest):
    """Sixteen slices are the most that a method passes to it at once."""
    clean, scan = largest
    with hollow_gpu() as memory:
        physics = TorchProjector(scan.geometry, "meta")
        physics.adjoint(physics.forward(clean))
        physics.fbp(np.repeat(scan.sinogram, 8, 0))
    print(f"the projector: {memory.peak / 2**30:.1f} GiB")
    assert memory.peak / 2**30 < PROJECTOR_GIB


def peak_gib(runner, clean, scan, monkeypatch):
    """The most that a fit and its inference hold. The projector has its own, slow, count."""
    for operation, result in ("_fbp", clean), ("_adjoint", clean), ("_forward", scan.sinogram[0]):
        monkeypatch.setattr(
            TorchProjector,
            operation,
            lambda _, x, *__, result=result: x.new_ones(len(x), *result.shape),
        )
    for module in "noise2sim", "pixel2pixel":  # Their search runs on the host, for minutes.
        monkeypatch.setattr(
            f"frequencyct.methods.{module}.similar_pixels",
            lambda x, count, *_: np.stack([x] * count),
        )
    runner = replace(runner, device="meta")
    with hollow_gpu() as memory:
        state = fitted(runner, scan, clean)
        runner.method(runner.settings, device="meta").apply(state, scan.take([0]))
    return memory.peak / 2**30


@pytest.mark.slow
@pytest.mark.parametrize("budget", GIB_ALLOWED)
@pytest.mark.parametrize("name", LEARNED)
def test_a_budget_fits_a_gpu(name, budget, make, largest, monkeypatch):
    one_step = {"steps": 1, "rounds": 1, "pretext_length": 1, "reverse_steps": 1, "iterations": 1}
    gib = peak_gib(make(name, budget, **of(name, one_step)), *largest, monkeypatch)
    print(f"{name} at the {budget} budget: {gib:.1f} GiB")
    assert gib < GIB_ALLOWED[budget]


@pytest.mark.slow
def test_the_count_sees_a_batch_that_is_too_large(make, largest, monkeypatch):
    runner = make("noise2inverse", "published", steps=1, batch_at_once=None)
    assert peak_gib(runner, *largest, monkeypatch) == pytest.approx(84, rel=0.1)
