"""Derived series, some of them checked by `dciodvfy` from David Clunie's dicom3tools."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from pydicom import dcmread

from frequencyct import denoise_images

needs_dciodvfy = pytest.mark.skipif(
    not (shutil.which("dciodvfy") or os.environ.get("CI")), reason="needs dicom3tools"
)


def errors(path):
    report = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace")
    assert "CTImage" in report.stderr
    return {line for line in report.stderr.splitlines() if line.startswith("Error")}


@needs_dciodvfy
@pytest.mark.parametrize("charset, letter", [("ISO_IR 192", "腹"), ("ISO_IR 100", "ä")])
def test_a_derived_file_is_valid_and_keeps_the_originals_words(
    charset, letter, tmp_path, hu, write_slice, run
):
    source = write_slice(
        tmp_path / "a.dcm",
        hu[0],
        SpecificCharacterSet=charset,
        SeriesDescription=letter * 21,
        ImageComments="Contrast given late",
        DerivationDescription=letter * (1024 // len(letter.encode())),
        FrameOfReferenceUID="1.2.3.9",
        BodyPartExamined="ABDOMEN",
    )
    derived = dcmread(path := run(source, tmp_path / "b.dcm"))
    assert not errors(path)
    comment, provenance = derived.ImageComments.splitlines()
    assert comment == "Contrast given late" and json.loads(provenance)["method"] == "fbp"
    earlier, ours = derived.DerivationDescription.splitlines()
    assert set(earlier) == {letter} and "frequencyct" in ours


@needs_dciodvfy
def test_real_files_gain_no_error(real_data, tmp_path, run):
    enhanced = dcmread(real_data / "awkward/enhanced_multiframe/eCT_Supplemental.dcm")
    enhanced.SharedFunctionalGroupsSequence[0].PixelValueTransformationSequence[
        0
    ].RescaleType = "HU"
    enhanced.save_as(tmp_path / "enhanced.dcm")
    names = "sharp_kernel/I650", "syntax/CT1_J2KR", "gantry_tilt_uneven_spacing/13.dcm"
    for source in tmp_path / "enhanced.dcm", *(real_data / "awkward" / name for name in names):
        for derived in run(source, tmp_path / f"{source.stem}-out").iterdir():
            assert errors(derived) <= errors(source)


def test_declared_padding_at_the_level_of_air_is_kept_apart(tmp_path, write_slice, run):
    radius = np.hypot(*(np.indices((96, 96)) - 47.5))
    image = np.random.default_rng(0).normal(np.where(radius < 25, 0, -1015), 25).round()
    image[image == -1024], image[radius > 48] = -1023, -1024
    dataset = dcmread(source := write_slice(tmp_path / "a.dcm", image))
    dataset.add_new("PixelPaddingValue", "SS", 0)
    dataset.save_as(source)
    result = dcmread(run(source, tmp_path / "b.dcm", method="sinogram-gaussian")).pixel_array
    np.testing.assert_array_equal(result == 0, radius > 48)
    # Without the declaration, constant surroundings of air still keep their value.
    assert (denoise_images(image, 4, "sinogram-gaussian")[radius > 55] == -1024).all()
