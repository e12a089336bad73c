import logging
import shutil
import zipfile

import imagecodecs
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from inputs import read_output
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import encapsulate

from frequencyct import InputError, open_images
from frequencyct.io.images import dicom_files, dicom_headers


def everything(path, series=None):
    volume = open_images(path, series)
    return volume.read(range(len(volume)))


def test_slices_are_sorted_by_position_among_strays(series, hu, write_slice):
    write_slice(series / "scout", hu[0], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    write_slice(series / "dose", hu[0], SOPClassUID=uid.SecondaryCaptureImageStorage)
    (series / "notes.txt").write_text("notes")
    (series / "._I9.dcm").write_bytes(b"\0\5\x16\7")
    shutil.copy(series / "I9", series / "I9 copy")
    np.testing.assert_array_equal(everything(series), hu)
    archive = shutil.make_archive(series.parent / "packed", "zip", series)
    np.testing.assert_array_equal(everything(archive), hu)


def test_each_file_has_its_own_rescaling(tmp_path, hu, write_slice):
    write_slice(tmp_path / "a", hu[0], 0, intercept=0)
    write_slice(tmp_path / "b", hu[1], 1, intercept=-2000, slope=0.5)
    np.testing.assert_array_equal(everything(tmp_path), hu[:2])


@pytest.mark.parametrize("form", ["rle", "deflated", "bare"])
def test_encodings_agree(tmp_path, hu, ct_slice, form):
    dataset = ct_slice(hu[0])
    if form == "rle":
        dataset.compress(uid.RLELossless)
    if form == "deflated":
        dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    if form == "bare":
        del dataset.file_meta
        dataset.save_as(tmp_path / "a", implicit_vr=True)
    else:
        dataset.save_as(tmp_path / "a", enforce_file_format=True)
    np.testing.assert_array_equal(everything(tmp_path / "a"), hu[:1])


@pytest.mark.parametrize(
    ("syntax", "codec", "options"),
    [
        (uid.JPEGLosslessSV1, "jpeg8_encode", {"lossless": True, "bitspersample": 16}),
        (uid.JPEGLSLossless, "jpegls_encode", {}),
        (uid.JPEG2000Lossless, "jpeg2k_encode", {"reversible": True, "codecformat": "j2k"}),
    ],
)
def test_lossless_jpeg(tmp_path, hu, ct_slice, refusal, syntax, codec, options):
    def saved(stored, share=1.0):
        frame = getattr(imagecodecs, codec)(stored.astype(np.int16).view(np.uint16), **options)
        dataset = ct_slice(
            hu[0], intercept=0, PixelData=encapsulate([frame[: int(share * len(frame))]])
        )
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.save_as(tmp_path / "a", enforce_file_format=True)
        return tmp_path / "a"

    np.testing.assert_array_equal(everything(saved(hu[0])), hu[:1])
    assert "truncated" in refusal(saved(hu[0], 0.7))
    assert "damaged" in refusal(saved(hu[0].T.copy()))
    assert "damaged" in refusal(saved(np.zeros((500, 500))))


def test_enhanced_frames_in_and_out(tmp_path, hu, ct_slice, run):
    def item(**attributes):
        dataset = Dataset()
        dataset.update(attributes)
        return [dataset]

    intercepts = np.array([0, -1024, -500])
    dataset = ct_slice(hu[::-1] - intercepts[:, None, None], intercept=0)
    dataset.SOPClassUID = uid.EnhancedCTImageStorage
    del dataset.PixelSpacing, dataset.ImagePositionPatient, dataset.RescaleIntercept
    dataset.SharedFunctionalGroupsSequence = item(PixelMeasuresSequence=item(PixelSpacing=[3, 3]))
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[0, 0, -index]),
            PixelValueTransformationSequence=item(RescaleIntercept=int(intercept)),
        )[0]
        for index, intercept in enumerate(intercepts)
    ]
    (tmp_path / "in").mkdir()
    dataset.save_as(tmp_path / "in/a.dcm", enforce_file_format=True)
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "in")
    for path in tmp_path / "in", archive, run(archive, tmp_path / "out"):
        np.testing.assert_array_equal(everything(path), hu)
        assert open_images(path).pixel_mm == 3
    assert dcmread(tmp_path / "out/00001.dcm").ImagePositionPatient == [0, 0, -2]


def test_several_series_are_listed_and_chosen(series, hu, write_slice, refusal):
    write_slice(series / "other", hu[1], SeriesInstanceUID="1.2.3.5", SeriesNumber=7)
    message = refusal(series)
    assert "--series 2: 3 axial slices" in message and "--series 7: 1 axial slice," in message
    assert "1.2.3" not in message
    np.testing.assert_array_equal(everything(series, "7"), hu[1:2])
    np.testing.assert_array_equal(everything(series, "1.2.3.4"), hu)
    assert "no such series" in refusal(series, "--series", "3")


def test_series_of_one_shape_can_be_told_apart_without_a_name(tmp_path, hu, write_slice, refusal):
    for number, words, time in (3, "Arterial", "101500"), (4, "PORTAL venous", "101545"):
        write_slice(
            tmp_path / f"in/{number}.dcm",
            hu[0],
            SeriesInstanceUID=f"1.2.3.{number}",
            SeriesNumber=number,
            SeriesDescription=f"Unmistakable {words} Dr Roe",
            ConvolutionKernel=f"B{number}0f",
            AcquisitionTime=time,
        )
    _, first, second, hint = refusal(tmp_path / "in").splitlines()
    assert "“arterial”" in first and "kernel B30f" in first and "Roe" not in first
    assert "“portal venous”" in second and "45 s after the first" in second
    assert "./run batch" in hint


def test_repeated_passes_are_never_interleaved(series, hu, write_slice, refusal):
    write_slice(series / "again", hu[2], 0)
    assert "same position" in refusal(series)
    write_slice(series / "again", hu[2], 0, AcquisitionNumber=2)
    np.testing.assert_array_equal(everything(series, "2-1"), hu)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"Modality": "MR"}, "modality MR"),
        ({"RescaleType": "US", "ImageType": ["DERIVED", "PRIMARY", "PERFUSION"]}, "perfusion"),
        ({"SOPClassUID": uid.RawDataStorage}, "denoise the reconstructed volume"),
        ({"PixelSpacing": None}, "pixel spacing"),
        ({"Rows": 60000, "Columns": 60000}, "truncated"),
        ({"NumberOfFrames": 10**6}, "limit"),
    ],
)
def test_refusals_name_the_cause(tmp_path, hu, write_slice, refusal, attributes, cause):
    assert cause in refusal(write_slice(tmp_path / "a.dcm", hu[0], **attributes))


@pytest.mark.parametrize(
    "attributes", [{"RescaleIntercept": None}, {"RescaleIntercept": 1024}, {"RescaleType": "US"}]
)
def test_a_series_in_another_unit_is_denoised_in_it(tmp_path, hu, write_slice, run, attributes):
    hu[0, :3, :3] = -3024
    volume = open_images(write_slice(tmp_path / "a.dcm", hu[0], **attributes))
    assert not volume.in_hu
    same = open_images(run(volume.path, tmp_path / "b.dcm"))
    np.testing.assert_array_equal(same.read([0]), volume.read([0]))


@pytest.mark.parametrize("tag", ["NominalPercentageOfCardiacPhase", "AcquisitionNumber", None])
def test_every_phase_of_a_series_is_denoised(tmp_path, hu, write_slice, run, tag):
    for phase, z in np.ndindex(2, 3):
        tags = {"InstanceNumber": 2 * z + phase} | ({tag: 40 + phase} if tag else {})
        write_slice(tmp_path / f"in/{9 - z}{9 - phase}.dcm", hu[z] + 7 * phase, z, **tags)
    both = np.stack([hu, hu + 7])
    for name in "out.nii", "out.h5", "out":
        result = read_output(run(tmp_path / "in", tmp_path / name))
        np.testing.assert_array_equal(result, both.reshape(6, 40, 48) if name == "out" else both)
    np.testing.assert_array_equal(open_images(tmp_path / "in", "2-2").read(range(3)), hu + 7)


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(share=st.floats(0, 0.999), in_header=st.booleans())
def test_a_truncated_slice_is_never_skipped(series, hu, write_slice, share, in_header):
    file = write_slice(series / "last.dcm", hu[0], 10)
    whole = file.read_bytes()
    file.write_bytes(whole[: int(share * (900 if in_header else len(whole)))])
    with pytest.raises(InputError, match=r"last\.dcm.*truncated"):
        open_images(series)


def test_bad_folders_and_archives(tmp_path, series, refusal, monkeypatch):
    (tmp_path / "nothing").mkdir()
    assert "is empty" in refusal(tmp_path / "nothing")
    assert "no such file" in refusal(tmp_path / "absent")
    archive = tmp_path / "a.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_BZIP2) as file:
        file.writestr("zeros", bytes(2**23))
    monkeypatch.setattr(dicom_files, "_HARMLESS_BYTES", 2**20)
    assert "limit" in refusal(archive)
    archive.write_bytes(archive.read_bytes()[:-30])
    assert "zip archive is truncated" in refusal(archive)
    monkeypatch.setattr(dicom_files, "MAX_FILES", 2)
    assert "limit" in refusal(series)


def test_a_deflated_file_is_measured_first(tmp_path, hu, ct_slice, refusal, monkeypatch):
    dataset = ct_slice(hu[0])
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(tmp_path / "a", enforce_file_format=True)
    monkeypatch.setattr(dicom_headers, "_MAX_DEFLATED_BYTES", 1000)
    assert "limit" in refusal(tmp_path / "a")


def test_invalid_values_are_not_quoted(
    tmp_path, hu, write_slice, run, capfd, caplog, recwarn, private
):
    file = write_slice(tmp_path / "a.dcm", hu[0], SeriesInstanceUID="1.2.345678901")
    file.write_bytes(file.read_bytes().replace(b"1.2.345678901", b"Unmistakable1"))
    with caplog.at_level(logging.DEBUG):
        run(file, tmp_path / "b.dcm")
    private(capfd.readouterr().err + caplog.text + "".join(str(w.message) for w in recwarn))
