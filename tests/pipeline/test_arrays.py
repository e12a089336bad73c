"""Sinograms and method classes in memory."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from inputs import GEOMETRY, read_output
from scipy.ndimage import binary_fill_holes, median_filter
from skimage.data import shepp_logan_phantom
from skimage.transform import iradon, radon, resize

import frequencyct
from frequencyct import InputError, denoise_sinogram
from frequencyct.physics.phantoms import TORSO, project_ellipses

ANGLES = np.array(GEOMETRY.angles_deg)
RAYS = np.random.default_rng(0).normal(project_ellipses(TORSO, GEOMETRY) / 2, 0.02).astype("f")


def median_class():
    class Median(frequencyct.Method):
        domain = "sinogram"

        def apply(self, state, scan):
            return torch.from_numpy(median_filter(scan.sinogram, 3, axes=(1, 2)))

    return Median


@given(st.integers(64, 160), st.booleans(), st.sampled_from([180, 360]), st.floats(-4, 3))
def test_fbp_of_a_radon_sinogram_is_iradon(side, circle, turn, power):
    truth, angles = resize(shepp_logan_phantom(), (side, side)) * 10**power, np.arange(0, turn, 1.5)
    sinogram = radon(truth, angles, circle)
    theirs = iradon(sinogram, angles, side, circle=circle)
    keys = {} if circle else {"pixels": side, "axis_on_pixel": True}
    (ours,) = denoise_sinogram(sinogram.T, angles, "fbp", **keys).image
    inside = binary_fill_holes(truth > 0.05 * truth.max())
    assert np.linalg.norm((ours - theirs)[inside]) < 0.02 * np.linalg.norm(theirs[inside])


def test_detail_is_not_taken_for_stripes_nor_noise_for_a_wide_object(caplog):
    clean = radon(resize(shepp_logan_phantom(), (128, 128)), np.arange(180)).T
    for seed, deviation in enumerate([0, 0.3, 1, 1, 1, 3]):
        denoise_sinogram(
            np.random.default_rng(seed).normal(clean, deviation), np.arange(180), "fbp"
        )
    assert not caplog.text


def test_an_array_gives_what_the_command_gives_for_its_file(tmp_path):
    keys = {"channel_mm": 2, "mu_water_per_mm": 0.02}
    np.save(tmp_path / "a.npy", RAYS)
    (tmp_path / "a.yaml").write_text(
        str(keys | {"beam": "parallel", "values": "line_integrals", "angles_deg": ANGLES.tolist()})
    )
    options = {"settings": {"steps": 5}, "seed": 3, "strength": 0.5}
    frequencyct.denoise_file(
        tmp_path / "a.npy", tmp_path / "a.h5", geometry=tmp_path / "a.yaml", **options
    )
    image, _ = denoise_sinogram(RAYS, ANGLES, **keys, **options)
    np.testing.assert_array_equal(image, read_output(tmp_path / "a.h5"))


def test_tensors_give_what_arrays_do_and_inputs_are_not_changed():
    tensor, before = torch.tensor(RAYS, dtype=torch.float64, requires_grad=True), RAYS.copy()
    expected = denoise_sinogram(RAYS, ANGLES, "sinogram-gaussian")
    found = denoise_sinogram(tensor, torch.tensor(ANGLES), "sinogram-gaussian")
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
    np.testing.assert_array_equal(RAYS, before)
    image = torch.from_numpy(expected.image)
    np.testing.assert_allclose(frequencyct.denoise_images(image, 1, "fbp"), image, atol=1e-5)


def test_the_sinogram_comes_back_in_the_given_unit_and_order_of_views():
    order = np.random.default_rng(0).permutation(len(ANGLES))
    angles, rays = np.r_[ANGLES[order], 180], 500 * np.r_[RAYS[order], RAYS[:1, ::-1]]
    (found,) = denoise_sinogram(rays, angles, "sinogram-gaussian", strength=0).sinogram
    np.testing.assert_allclose(found[:-1], rays[:-1], atol=0.01)
    assert np.abs(found[-1] - rays[-1]).mean() < 0.03 * rays.max()


def test_a_class_that_cannot_be_imported_is_a_method_for_any_number_of_slices():
    stack = RAYS + np.linspace(0, 0.001, 10, dtype="f")[:, None, None]
    found = denoise_sinogram(stack, ANGLES, median_class()).sinogram
    np.testing.assert_allclose(found, median_filter(stack, 3, axes=(1, 2)), atol=1e-6)


def test_a_scan_can_be_built_by_hand():
    geometry = frequencyct.Geometry("parallel", torch.tensor(ANGLES), 96, 2.0, 96, 2.0)
    scan = frequencyct.Scan(torch.from_numpy(RAYS), geometry, mu_water=None)
    expected = denoise_sinogram(RAYS, ANGLES, "fbp", channel_mm=2, centre=47.5).image
    np.testing.assert_allclose(frequencyct.denoise(scan, "fbp").image, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: frequencyct.denoise(RAYS), "arrays go to denoise_sinogram"),
        (lambda: denoise_sinogram("a.npy", ANGLES), "NumPy array or a torch tensor"),
        (lambda: denoise_sinogram(RAYS + 0j, ANGLES), "of real numbers"),
        (lambda: denoise_sinogram(RAYS, ANGLES, np.median), "subclass of frequencyct.Method"),
        (lambda: denoise_sinogram(RAYS, ANGLES, seed="1"), "whole number"),
        (lambda: frequencyct.denoise_images(RAYS, 1, steps=3), "unknown option 'steps'"),
        (lambda: frequencyct.denoise_file(RAYS, "a.h5"), "must be paths"),
        (lambda: frequencyct.Scan(RAYS, ANGLES), "frequencyct.Geometry"),
    ],
)
def test_a_wrong_type_is_named(call, words):
    with pytest.raises(TypeError, match=words) as caught:
        call()
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize(
    ("rays", "angles", "keys", "words"),
    [
        (RAYS.T, ANGLES, {}, "96 views for 120 angles; transpose it"),
        (RAYS[0], ANGLES, {}, r"must be \(view, channel\)"),
        (RAYS, np.radians(ANGLES), {}, "angles in degrees"),
        (RAYS, ANGLES, {"chanel_mm": 1}, "chanel_mm"),
        (RAYS, ANGLES, {"beam": "fan"}, "source_axis_mm"),
        (RAYS, ANGLES, {"flat": RAYS[0]}, 'values="counts"'),
    ],
)
def test_a_usual_mistake_is_named(rays, angles, keys, words):
    with pytest.raises(InputError, match=words):
        denoise_sinogram(rays, angles, "fbp", **keys)
