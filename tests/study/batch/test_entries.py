"""Every entry of a folder is accounted for, and none is named by its path."""

import shutil

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from batches import write_patient
from inputs import GEOMETRY, ct_dataset, noisy_projections, read_output

from frequencyct import denoise_file
from frequencyct.methods.fbp import Fbp
from frequencyct.study.batch.summary import row_of, write_summary


def write_slices(folder, stem, count):
    for index in range(count):
        tifffile.imwrite(folder / f"{stem}_{index:04}.tif", np.full((16, 16), index, np.uint16))


def test_other_inputs_beside_a_stack_of_slices_are_denoised_too(folder, run):
    write_slices(folder, "rec", 101)
    write_slices(folder, "second", 100)
    write_patient(folder / "patient", "DOE", 120)
    nibabel.save(nibabel.Nifti1Image(np.zeros((16, 16, 3)), np.eye(4)), folder / "other.nii.gz")
    (folder / "lonely.raw").write_bytes(bytes(range(200)))
    (folder / "notes.txt").touch()
    done = run(folder, volume=True)
    assert list(done.table["slices"]) == [101, 100, "", 3, 120]
    assert done.outcomes.count("refused") == 1 and done.status == 2
    assert "1 × a note" in done.said and "4 of 5 inputs" in done.said


def test_frames_keep_their_flats_and_leave_other_entries_alone(folder, run, tmp_path):
    with h5py.File(noisy_projections(tmp_path / "a.h5", 1)) as file:
        counts, flat = file["exchange/data"][:], file["exchange/data_white"][0]
    (folder / "flats").mkdir()
    tifffile.imwrite(folder / "flats/0.tif", flat.astype("f"))
    for index, frame in enumerate(counts):
        tifffile.imwrite(folder / f"view_{index:03}.tif", frame.astype("f"))
    geometry = tmp_path / "g.yaml"
    geometry.write_text(f"beam: parallel\nlast_angle_deg: {GEOMETRY.angles_deg[-1]}")
    denoise_file(folder, tmp_path / "alone.h5", "fbp", geometry=geometry)
    shutil.copy(tmp_path / "a.h5", folder)
    done = run(folder, geometry=geometry)
    assert done.outcomes == ["denoised"] * 2
    result = read_output(done.output(done.table.index[0]))
    np.testing.assert_array_equal(result, read_output(tmp_path / "alone.h5"))


def test_a_linked_file_is_an_input_only_if_it_is_a_whole_scan(folder, run):
    noisy_projections(folder / "whole.h5", 1)
    with h5py.File(noisy_projections(folder / "scan.h5", 1), "r+") as file:
        with h5py.File(folder / "frames.h5", "w") as frames:
            frames["data"] = file["exchange/data"][:]
        del file["exchange/data"]
        file["exchange/data"] = h5py.ExternalLink("frames.h5", "data")
        file["previous"] = h5py.ExternalLink("whole.h5", "exchange")
    done = run(folder, names="files")
    assert done.redone == ["scan", "whole"] and done.status == 0
    assert "1 × a file that belongs to another input" in done.said


def test_loose_files_that_are_no_series_are_counted_or_refused(folder, run):
    write_patient(folder, "DOE")
    write_patient(folder / "inner", "ROE")
    other = ct_dataset(np.zeros((16, 16)), Modality="MR")
    other.save_as(folder / "mr.dcm", enforce_file_format=True)
    (folder / "cut.dcm").write_bytes(bytes(20))
    done = run(folder)
    assert done.outcomes == ["denoised", "denoised", "refused"] and "modality MR" in done.said
    cautions = {
        patient: done.table.loc[name, "cautions"] for name, patient in done.patients().items()
    }
    assert "may lack a slice" in cautions["DOE"] and not cautions["ROE"]


@pytest.mark.parametrize(
    "target",
    [
        "SMITH_ANN_frames.h5",
        "SMITH ANN/frames",
        "../SMITH, ANN/f.h5",
        "/no/SMITH ANN/f.h5",
        "D:\\SMITH",
    ],
)
def test_a_missing_linked_file_is_not_named(target, folder, run, capsys):
    with h5py.File(folder / "SMITH_ANN.h5", "w") as file:
        file["exchange/data"] = h5py.ExternalLink(target, "data")
    done = run(folder)
    assert "missing" in done.said and done.status == 2
    stored = [x.read_text() for kind in ("csv", "json") for x in done.results.rglob(f"*.{kind}")]
    assert "SMITH" not in " ".join([done.said, *stored, *capsys.readouterr()])


@pytest.mark.parametrize("line", ["flat: SMITH ANN.tif", "flat: *SMITH.tif", "dark: [SMITH_*"])
def test_a_file_that_a_geometry_names_is_not_named(line, folder, run):
    noisy_projections(folder / "SMITH.h5", 1)
    (folder / "SMITH.yaml").write_text(line)
    done = run(folder)
    assert done.outcomes == ["refused"] and "SMITH" not in done.said


class Careless(Fbp):
    path = None

    def apply(self, state, scan):
        raise RuntimeError(f"cannot read {self.path} or '{self.path.name}'")


def test_an_unexpected_error_names_no_path(folder, run, monkeypatch, capsys):
    monkeypatch.setattr(Careless, "path", noisy_projections(folder / "SMITH.h5", 1))
    with pytest.raises(SystemExit, match=r"^RuntimeError: cannot read its path or 'its path'$"):
        run(folder, method=f"{__name__}:Careless")
    assert "in apply" in capsys.readouterr().err


def test_a_reason_is_text_to_a_spreadsheet(folder, run, table, tmp_path):
    write_patient(folder / "DOE", "DOE")
    (reason,) = run(table("path,centre", "DOE,5")).table["reason"]
    assert reason == "`centre` does not apply to images"
    rows = [row_of("a", None, "refused", {}, {"problem": f"{sign}1+1"}) for sign in "=+-@"]
    write_summary(tmp_path / "s.csv", rows)
    assert (tmp_path / "s.csv").read_text().count(",'") == 4
