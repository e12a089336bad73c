"""A refusal names the real cause."""

import shutil
import subprocess
import sys

import h5py
import hdf5plugin
import nibabel
import numpy as np
import pytest
from inputs import noisy_projections, read_output


@pytest.fixture
def exchange(tmp_path):
    """A Data Exchange file without its projections, and those projections."""
    with h5py.File(path := noisy_projections(tmp_path / "in.h5", 2), "r+") as file:
        counts = file["exchange/data"][:]
        del file["exchange/data"]
    return path, counts


def test_bitshuffle_is_read(exchange, tmp_path, run):
    path, counts = exchange
    with h5py.File(path, "r+") as file:
        file.create_dataset("exchange/data", data=counts, **hdf5plugin.Bitshuffle())
    arguments = "denoise", path, tmp_path / "out.h5", "--method", "fbp", "--device", "cpu"
    subprocess.run([sys.executable, "-m", "frequencyct", *arguments], check=True)
    plain = run(noisy_projections(tmp_path / "plain.h5", 2), tmp_path / "expected.h5")
    np.testing.assert_array_equal(read_output(tmp_path / "out.h5"), read_output(plain))


def test_an_unknown_filter_is_named(exchange, refusal):
    path, counts = exchange
    with h5py.File(path, "r+") as file:
        file.create_dataset(
            "exchange/data", counts.shape, "f", compression=32555, allow_unknown_filter=True
        )
    assert "HDF5 filter 32555" in refusal(path)


@pytest.mark.parametrize("kind", ["link", "virtual", "virtual, through a link"])
def test_a_missing_file_of_data_is_named(kind, exchange, tmp_path, run, refusal):
    path, counts = exchange
    with h5py.File(tmp_path / "frames.h5", "w") as file:
        file["data"] = counts
    with h5py.File(path, "r+") as file:
        file["linked"] = h5py.ExternalLink("/elsewhere/frames.h5", "data")
        layout = h5py.VirtualLayout(counts.shape, counts.dtype)
        place = ("frames.h5", "data") if kind == "virtual" else (".", "linked")
        layout[:] = h5py.VirtualSource(*place, counts.shape)
        if kind == "link":
            file["exchange/data"] = h5py.SoftLink("/linked")
        else:
            file.create_virtual_dataset("exchange/data", layout)
    assert read_output(run(path, tmp_path / "out.h5")).max() > 0.01
    (tmp_path / "frames.h5").unlink()
    assert "frames.h5, which is missing" in refusal(path)


def test_a_real_file_whose_frames_are_elsewhere(real_data, refusal):
    assert "pco1-24888.hdf, which is missing" in refusal(real_data / "measured/diamond/24888.nxs")


def test_an_unsupported_zip_compression_is_named(series, tmp_path, refusal):
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", "zip", series)
    content = bytearray(archive.read_bytes())
    content[content.index(b"PK\1\2") + 10] = 9
    archive.write_bytes(content)
    assert "Deflate64" in refusal(archive)


@pytest.mark.parametrize(
    "name, cause",
    [("a.nrrd", "NRRD"), ("a.MHA", "MetaImage"), ("a.txrm", "Zeiss"), ("a.xtekct", "Nikon")],
)
def test_a_format_that_is_not_read_is_named(name, cause, tmp_path, refusal):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(b"header" * 99)
    assert cause in refusal(tmp_path / "in" / name) and cause in refusal(tmp_path / "in")


@pytest.mark.parametrize("tilt_mm", [0, 1])
def test_a_sheared_nifti_is_announced(tilt_mm, tmp_path, hu, write_slice, run, capfd):
    for index, image in enumerate(hu):
        position = [0, tilt_mm * index, 3 * index]
        write_slice(tmp_path / f"in/{index}.dcm", image, ImagePositionPatient=position)
    header = nibabel.load(run(tmp_path / "in", tmp_path / "out.nii")).header
    assert ("sheared" in capfd.readouterr().err) == bool(tilt_mm) == (header["qform_code"] == 0)
