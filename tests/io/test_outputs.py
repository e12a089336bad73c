import json

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import dcmread

from frequencyct import denoise_images, open_images, read_scan
from frequencyct.io.images.volume import HeldVolume
from frequencyct.methods.fbp import Fbp
from frequencyct.physics.embedding import crop, embed
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.sources.images import Images


def test_every_format_returns_the_input_and_names_nobody(tmp_path, series, hu, run, private):
    with h5py.File(run(series, tmp_path / "a.h5", "--preview", tmp_path / "a.png")) as file:
        np.testing.assert_array_equal(file["image"], hu)
        assert file["image"].dtype == np.float32 and file["image"].attrs["unit"] == "HU"
        assert json.loads(file.attrs["provenance"])["method"] == "fbp"
    np.testing.assert_array_equal(tifffile.imread(run(series, tmp_path / "a.TIF")), hu)
    nifti = nibabel.load(run(series, tmp_path / "a.nii"))
    np.testing.assert_array_equal(nifti.get_fdata().T, hu)
    np.testing.assert_allclose(nifti.affine @ [1, 2, 2, 1], [10 - 4, 20 - 8, 5, 1])
    with Image.open(tmp_path / "a.png") as picture:
        assert np.ptp(picture.convert("L")) == 255
    for path in tmp_path.glob("a.*"):
        private(path.read_bytes())
        assert str(tmp_path).encode() not in path.read_bytes()


def test_derived_series_lies_beside_its_original(tmp_path, series, hu, run):
    derived = [dcmread(path) for path in sorted(run(series, tmp_path / "out").iterdir())]
    originals = [dcmread(path) for path in sorted(series.iterdir(), reverse=True)]
    for new, old in zip(derived, originals, strict=True):
        np.testing.assert_array_equal(new.pixel_array, old.pixel_array)
        for kept in "PatientID", "StudyInstanceUID", "ImagePositionPatient", "RescaleIntercept":
            assert new[kept] == old[kept]
        assert new.ImageType[0] == "DERIVED"
        assert new.SourceImageSequence[0].ReferencedSOPInstanceUID == old.SOPInstanceUID
    assert len({each.SOPInstanceUID for each in derived + originals}) == 6
    assert len({each.SeriesInstanceUID for each in derived + originals}) == 2


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_nifti_keeps_its_geometry_and_loses_its_text(tmp_path, hu, run, private, kind):
    affine = np.array([[0, 4, 0.5, 7], [-3, 0, 0, 8], [0, 0, 5, 9], [0, 0, 0, 1]])
    image = kind(hu.T, affine, kind.header_class(endianness=">"))
    image.header["descrip"] = image.header["aux_file"] = "Unmistakable"
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"Surname"))
    nibabel.save(image, tmp_path / "in.NII.GZ")
    for name in "out.nii", "out.nii.gz", "out.nii":
        result = nibabel.load(run(tmp_path / "in.NII.GZ", tmp_path / name, "--overwrite"))
        np.testing.assert_array_equal(result.get_fdata(), hu.T)
        np.testing.assert_array_equal(result.affine, affine)
    private((tmp_path / "out.nii").read_bytes())


def test_bad_nifti(tmp_path, hu, refusal):
    def saved(array):
        nibabel.save(nibabel.Nifti1Image(array.T, np.eye(4)), tmp_path / "a.nii.gz")
        return tmp_path / "a.nii.gz"

    assert "infinite" in refusal(saved(np.where(hu == hu.max(), np.inf, hu)))
    assert "limit" in refusal(saved(np.zeros((1, 8, 5000), np.float32)))
    file = saved(hu)
    whole = file.read_bytes()
    for damaged in whole[:20], whole[:-100], whole[:-8] + bytes(8):
        file.write_bytes(damaged)
        assert "truncated or damaged" in refusal(file)


def test_nothing_is_destroyed(tmp_path, series, hu, run, refusal, write_slice):
    assert "inside the input" in refusal(series, output=series / "out.h5")
    assert "not empty" in refusal(series, "--overwrite", output=tmp_path)
    first, second = (write_slice(tmp_path / name, hu[0]) for name in ("a.dcm", "b.dcm"))
    (tmp_path / "link.dcm").hardlink_to(first)
    assert "an input" in refusal(first, "--overwrite", output=tmp_path / "link.dcm")
    assert "--overwrite" in refusal(first, output=second)
    assert dcmread(run(first, second, "--overwrite")).ImageType[0] == "DERIVED"
    assert "need a folder" in refusal(series, output=tmp_path / "one.dcm")
    assert "unknown output format" in refusal(series, output=tmp_path / "a.jpg")
    assert "cannot write" in refusal(series, output=first / "a.h5")
    write_slice(series / "far", hu[0], 30)
    assert "unevenly spaced" in refusal(series, output=tmp_path / "a.nii")


def test_an_interruption_leaves_nothing(tmp_path, series, run, monkeypatch):
    def apply(self, state, scan):
        if scan.numbers[0] == 2:
            raise RuntimeError("stopped")
        return scan.image

    monkeypatch.setattr(Fbp, "apply", apply)
    with pytest.raises(RuntimeError, match="stopped"):
        run(series, tmp_path / "deep/out", "--preview", tmp_path / "a.png")
    assert list(tmp_path.iterdir()) == [series]


@pytest.mark.parametrize(("value", "declared"), [(-3024, None), (-1500, None), (3000, 4024)])
def test_padding_stays_and_does_not_bleed(tmp_path, write_slice, run, value, declared):
    row, column = np.indices((48, 48)) - 23.5
    outside = np.hypot(row, column) > 24
    image = np.where(outside, value, np.random.default_rng(0).normal(0, 10, outside.shape)).round()
    source = write_slice(tmp_path / "a.dcm", image)
    if declared:
        dataset = dcmread(source)
        dataset.add_new("PixelPaddingValue", "SS", declared)
        dataset.save_as(source)
    result = open_images(run(source, tmp_path / "b.dcm", method="sinogram-gaussian")).read([0])[0]
    np.testing.assert_array_equal(result[outside], value)
    assert np.abs(result[~outside]).max() < 40


def test_denoising_keeps_corners_and_the_mean(hu):
    hu[:, :8, :8] += 1040
    result = denoise_images(hu, 4.0, "sinogram-gaussian")
    assert abs(result[:, :4, :4].mean() - 40) < 10
    core = np.s_[:, 12:26, 16:34]
    assert abs(result[core].mean() - hu[core].mean()) < 1
    assert result[core].std() < 0.6 * hu[core].std()
    np.testing.assert_array_equal(crop(embed(hu), hu.shape), hu)


def test_derived_noise_model_reproduces_the_noise():
    row, column = np.indices((96, 96)) - 47.5
    disc, core = np.hypot(row, column) < 42, np.hypot(row, column) < 35
    rng = np.random.default_rng(0)
    scan = Images(HeldVolume(np.where(disc, 0, -1000) + rng.normal(0, 30, disc.shape), 3.0)).scan(
        [0]
    )
    noise = projector(scan.geometry).fbp(scan.noise.sample(scan.sinogram, rng) - scan.sinogram)
    assert scan.geometry.views % 8 == 0
    assert crop(scan.in_units(noise), disc.shape)[0][core].std() == pytest.approx(30, rel=0.15)


def test_the_sinogram_file_is_a_scan_file(tmp_path, series, run, refusal):
    option = "--sinogram", tmp_path / "s.h5"
    assert "gives no sinogram" in refusal(series, *option)
    run(series, tmp_path / "a.h5", *option, method="sinogram-gaussian")
    scan = read_scan(tmp_path / "s.h5")
    assert scan.numbers == (0, 1, 2) and scan.image is None
    assert (
        abs(crop(scan.in_units(scan.reconstruction()), (40, 48))[:, 12:26, 16:34].mean() - 40) < 5
    )
