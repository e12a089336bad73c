import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frequencyct.physics.noise.model import NoiseModel
from frequencyct.pipeline.simulate import add_noise


@given(counts=st.floats(200, 2e4), electronic=st.floats(0, 100))
def test_simulated_variance_matches_the_model(counts, electronic):
    model, p = NoiseModel(2.5e4, electronic), np.full(100_000, np.log(2.5e4 / counts), np.float32)
    expected = (counts + electronic) / counts**2
    assert model.sample(p, np.random.default_rng(0)).var() == pytest.approx(expected, rel=0.03)
    assert model.variance(p)[0] == pytest.approx(expected, rel=1e-4)


def test_a_ray_with_no_photons_reads_as_one():
    noisy = NoiseModel(1e4).sample(np.full(1000, 40, np.float32), np.random.default_rng(0))
    assert noisy.max() == pytest.approx(np.log(1e4))


def test_a_slices_noise_depends_on_its_number_not_on_its_batch(torso):
    scan, model = torso[1], NoiseModel(1e4)
    together, alone = add_noise(scan, model, 7), add_noise(scan.take([2]), model, 7)
    np.testing.assert_array_equal(together.sinogram[2], alone.sinogram[0])
    assert not np.array_equal(alone.sinogram, add_noise(scan.take([2]), model, 8).sinogram)


@given(shape=st.sampled_from([(3, 1, 1), (3, 5, 1), (3, 1, 4), (3, 5, 4), (4,), (5, 4), ()]))
def test_each_slice_keeps_its_own_noise(shape):
    rng = np.random.default_rng(0)
    model = NoiseModel(rng.uniform(1e3, 1e5, shape), rng.uniform(0, 9, (3, 1, 1)))
    rays, slices = rng.uniform(0, 3, (3, 5, 4)), [model.take([index]) for index in range(3)]
    each = np.stack([one.variance(sinogram) for one, sinogram in zip(slices, rays, strict=True)])
    np.testing.assert_array_equal(each, model.variance(rays))
    np.testing.assert_array_equal(NoiseModel.join(slices).variance(rays), each)


def test_draws_have_the_variance_of_their_own_ray():
    model, rays = NoiseModel(np.geomspace(1e3, 1e5, 4), 0), np.ones((50, 4), np.float32)
    draws = model.draw_rays(rays, 400, np.random.default_rng(0))
    assert draws.var((0, 1)) == pytest.approx(np.e / model.photons, rel=0.05)
