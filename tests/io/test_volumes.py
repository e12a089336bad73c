"""Reconstructed volumes in any format, unit and layout."""

import nibabel
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from inputs import NAME, read_output

from frequencyct import InputError, denoise_images, open_images, simulate, simulate_file
from frequencyct.io.images.volume import HeldVolume

sitk = pytest.importorskip("SimpleITK")
METHOD = "sinogram-gaussian"


def nifti(path, array, affine=None):
    affine = np.diag([4.0, 4, 2, 1]) if affine is None else affine
    nibabel.save(nibabel.Nifti1Image(array.T, affine), path)
    return path


@given(step=st.sampled_from([2e-5, 1e-3, 1, 12]), air=st.sampled_from([0, 24, 1200, -1700]))
def test_any_unit_is_put_on_the_scale_of_hu(step, air):
    row, column = np.indices((64, 64))
    hu = np.where(np.hypot(row - 30, column - 33) < 22, 0, -1000)
    hu = hu + np.random.default_rng(0).normal(0, 60, (2, 64, 64))
    volume = HeldVolume((hu + 1000 + air) * step, 1.0)
    assert not volume.in_hu and HeldVolume(hu, 1.0).in_hu
    assert np.abs(volume.originals([0, 1]).hu - hu).max() < 40


@pytest.mark.parametrize(("step", "shift"), [(1, 1024), (2e-5, 0.02), (12, 14400)])
def test_the_result_is_in_the_unit_of_the_input(tmp_path, hu, run, step, shift):
    expected = denoise_images(hu, 4.0, METHOD)
    path = nifti(tmp_path / "a.nii", hu * step + shift)
    result = read_output(run(path, tmp_path / "b.nii", method=METHOD))
    assert np.std((result - shift) / step - expected) < 0.1 * np.std(hu - expected)
    np.testing.assert_allclose(result, denoise_images(hu * step + shift, 4.0, METHOD), rtol=1e-6)
    with pytest.raises(InputError, match="not Hounsfield"):
        simulate_file(path, tmp_path / "scan.h5")
    with pytest.raises(InputError, match="not Hounsfield"):
        simulate(open_images(path).read([0]), 4.0)


@pytest.mark.parametrize(
    ("padding", "shift"), [(np.nan, 0), (np.nan, 3000), (0, 3000), (2500, 3000)]
)
def test_padding_is_kept_and_does_not_spread(tmp_path, hu, run, padding, shift):
    outside = np.indices(hu.shape)[2] < 12
    path = nifti(tmp_path / "a.nii", np.where(outside, np.float32(padding), hu + shift))
    options = "--preview", tmp_path / "a.png", "--strength", "0.9"
    result = read_output(run(path, tmp_path / "b.h5", *options, method=METHOD))
    np.testing.assert_allclose(result[outside], padding, atol=1e-3)
    assert result[:, 15:24, 12].mean() - shift == pytest.approx(40, abs=15)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (1, 0, 2)])
@pytest.mark.parametrize("phases", [1, 2])
@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_phases_and_any_slice_axis_keep_their_layout(tmp_path, hu, run, order, phases, suffix):
    def stored(slices):
        return np.stack([(slices + 5 * n).transpose(order) for n in range(phases)]).squeeze()

    affine = np.diag([4.0, 4, 2, 1])[:, [*(2 - axis for axis in order[::-1]), 3]]
    path = nifti(tmp_path / "a.nii.gz", stored(hu), affine)
    if suffix != ".nii.gz":
        image = sitk.ReadImage(path)
        image.SetMetaData("patient", NAME)
        sitk.WriteImage(image, path := tmp_path / f"b{suffix}", useCompression=True)
    expected, before = stored(denoise_images(hu, 4.0, METHOD)), sitk.ReadImage(path)
    after = sitk.ReadImage(run(path, tmp_path / f"out{suffix}", method=METHOD))
    np.testing.assert_allclose(sitk.GetArrayFromImage(after), expected, atol=3)
    for part in "GetSpacing", "GetOrigin", "GetDirection":
        assert getattr(after, part)() == pytest.approx(getattr(before, part)())
    assert "patient" not in after.GetMetaDataKeys()
    for name in "same.h5", "same.tif", "same.nii":
        np.testing.assert_array_equal(read_output(run(path, tmp_path / name)), stored(hu))
    np.testing.assert_allclose(nibabel.load(tmp_path / "same.nii").affine, affine, atol=1e-5)


def test_dicom_keeps_its_place_in_nrrd(tmp_path, series, hu, run):
    image = sitk.ReadImage(run(series, tmp_path / "out.NRRD"), imageIO="NrrdImageIO")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(image), hu)
    assert image.TransformIndexToPhysicalPoint((1, 2, 2)) == pytest.approx((-6, -12, 5))


def test_phases_as_a_list_at_each_voxel(tmp_path, hu, run):
    listed = np.stack([hu, hu + 5], -1)
    sitk.WriteImage(sitk.GetImageFromArray(listed, isVector=True), tmp_path / "a.nrrd")
    for path in tmp_path / "a.nrrd", run(tmp_path / "a.nrrd", tmp_path / "a.nii"):
        out = run(path, tmp_path / "b.nrrd", "--overwrite")
        np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(out)), listed)


@pytest.mark.parametrize("name", ["a.nrrd", "a.mha", "a.nhdr", "a.mhd"])
@pytest.mark.parametrize("packed", [False, True])
def test_a_truncated_volume_is_refused(tmp_path, hu, refusal, name, packed):
    sitk.WriteImage(sitk.GetImageFromArray(hu), tmp_path / name, useCompression=packed)
    np.testing.assert_array_equal(open_images(tmp_path / name).read(range(3)), hu)
    data = max(tmp_path.iterdir(), key=lambda file: file.stat().st_size)
    data.write_bytes(data.read_bytes()[:-2000])
    assert "truncated" in refusal(tmp_path / name)


@pytest.mark.parametrize("kind", ["plain", "imagej", "large imagej", "ome", "folder"])
def test_a_tiff_volume_keeps_its_values_and_voxel_size(tmp_path, hu, run, refusal, kind):
    path, grey = tmp_path / "a.tif", (hu + 1200).astype(np.uint16)
    sizes = {f"PhysicalSize{axis}": size for axis, size in zip("XYZ", (5, 5, 10), strict=True)}
    options = {
        "imagej": dict(imagej=True, resolution=(0.2, 0.2), metadata=dict(unit="um", spacing=10)),
        "ome": dict(ome=True, metadata=dict(axes="ZYX", **sizes)),
    }.get(kind.removeprefix("large "), {})
    tifffile.imwrite(path, grey, photometric="minisblack", truncate="large" in kind, **options)
    if kind == "folder":
        (path := tmp_path / "slices").mkdir()
        for number, image in enumerate(grey, 9):
            tifffile.imwrite(path / f"rec{number}.tif", image)
    assert "--volume" in refusal(path)
    for name in "out.tif", "out":
        result = open_images(run(path, tmp_path / name, "--volume"))
        np.testing.assert_allclose(result.read(range(3)), grey, atol=1e-3)
        assert result.has_spacing == bool(options)
        if options:
            assert np.abs(result.affine().diagonal()) == pytest.approx([0.005, 0.005, 0.01, 1])


def test_a_colour_tiff_is_refused(tmp_path, refusal):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((20, 20, 3), np.uint8), photometric="rgb")
    assert "grey slices" in refusal(tmp_path / "a.tif", "--volume")
