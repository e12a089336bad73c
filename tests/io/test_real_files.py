"""Files from real scanners, in the folder that FREQUENCYCT_TEST_DATA names."""

import csv

import h5py
import numpy as np
import pytest
from scipy.io import loadmat

from frequencyct import InputError, open_images, open_input


def test_each_awkward_file_gives_its_hu_or_a_cause(real_data):
    causes = {"NOT Hounsfield": "Hounsfield", "LOCALIZER": "localizer", "capture": "Capture"}
    causes["directory file"] = "Directory"
    with (real_data / "sources.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if "awkward/" in row["file"]]
    assert rows
    for row in rows:
        cause = next((cause for note, cause in causes.items() if note in row["note"]), None)
        try:
            volume = open_images(real_data / row["file"])
        except InputError as error:
            assert cause and cause in str(error)
            continue
        hu = volume.read(range(len(volume)))
        assert cause is None
        if not row["value_range"]:  # The table gives none for a folder.
            continue
        assert [hu.min(), hu.max()] == pytest.approx(
            [*map(float, row["value_range"].split(".."))], abs=3
        )


def test_lossless_encodings_are_identical(real_data, tmp_path, run):
    files = [
        path for path in (real_data / "awkward/syntax").glob("chest_*") if "lossy" not in path.name
    ]
    files.append(run(real_data / "awkward/syntax/chest_big_endian.dcm", tmp_path / "out.dcm"))
    assert len(files) > 4
    assert len({open_images(path).read([0]).tobytes() for path in files}) == 1


def test_helsinki_reconstruction_matches_the_organisers(real_data, tmp_path, run):
    folder = real_data / "measured/htc2022"
    theirs = loadmat(folder / "htc2022_ta_full_recon_fbp.mat")["reconFullFbp"]
    with h5py.File(run(folder / "htc2022_ta_full.mat", tmp_path / "a.h5")) as file:
        assert np.corrcoef(file["image"][0].ravel(), theirs.ravel())[0, 1] > 0.99


def test_the_centre_of_the_tooth(real_data):
    source = open_input(real_data / "measured/tomopy/tooth.h5")
    assert len(source) == 2 and source.geometry.axis_channel == pytest.approx(295.5, abs=1)
