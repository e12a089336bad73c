"""A result outlives its input, and is only ever replaced by a whole new one."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from batches import write_patient
from inputs import noisy_projections, read_output

from frequencyct import InputError, denoise_file
from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.run import BatchRun

MHD = "ObjectType = Image\nNDims = 3\nDimSize = 32 32 2\nElementType = MET_SHORT\n"
NHDR = "NRRD0004\ntype: short\ndimension: 3\nsizes: 32 32 2\nencoding: raw\nendian: little\n"


@pytest.mark.parametrize("listed", [True, False])
def test_a_result_and_its_link_outlive_the_input(listed, folder, run, table, tmp_path):
    doe = write_patient(folder / "DOE", "DOE")
    write_patient(folder / "ROE", "ROE")
    inputs = table("path", "DOE", "ROE") if listed else folder
    first = run(inputs)
    before, name = first.contents(), first.table.index[0]
    doe.rename(tmp_path / "archive")
    second = run(inputs)
    assert second.contents() == before and (second.status, second.redone) == (0, [])
    assert second.table.loc[name, "outcome"] == "kept" and second.output(name).is_dir()
    assert (second.results / "inputs" / name).readlink() == doe
    assert name not in run(inputs, method="fbp-hann").redone
    (tmp_path / "archive").rename(doe)
    assert run(inputs, method="fbp-hann").redone == [name]


def test_a_batch_whose_inputs_are_all_archived_still_lists_its_results(folder, run):
    write_patient(folder / "DOE", "DOE")
    run(folder)
    shutil.rmtree(folder / "DOE")
    assert run(folder).outcomes == ["kept"]


@pytest.mark.parametrize("harm", ["emptied", "halved", "truncated"])
def test_a_damaged_input_does_not_replace_its_result(harm, folder, run):
    files = sorted(write_patient(folder / "DOE", "DOE", 4).iterdir())
    before = run(folder).contents()
    for file in {"emptied": files, "halved": files[2:], "truncated": []}[harm]:
        file.unlink()
    if harm == "truncated":
        files[0].write_bytes(files[0].read_bytes()[:-100])
    after = run(folder)
    assert (after.outcomes, after.status) == (["refused"], 2) and after.contents() == before
    assert (
        after.output(after.table.index[0]).is_dir()
        and "earlier run" in after.table.iloc[0].cautions
    )


def test_a_replacement_that_is_cut_short_loses_nothing(folder, run, monkeypatch, tmp_path):
    doe = write_patient(folder / "DOE", "DOE")
    before, rename = run(folder).contents(), Path.rename

    def killed(self, target):
        rename(self, target)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", killed)
        run(folder, method="fbp-hann")
    doe.rename(tmp_path / "archive")
    assert run(folder).contents() == before


def test_a_deleted_result_is_made_again_with_its_model(folder, run):
    write_patient(folder / "DOE", "DOE")
    keys = dict(method="dual-domain", settings={"steps": 2})
    first = run(folder, **keys)
    (name,) = first.redone
    shutil.rmtree(first.results / "denoised" / name)
    assert run(folder, **keys).redone == [name]
    assert [x.name for x in (first.results / "work" / name).rglob("*")] == ["fit", "model.h5"]


def test_the_summary_follows_a_table_that_is_sorted(folder, run, table):
    for name in "DOE", "ROE":
        write_patient(folder / name, name)
    run(table("path", "ROE", "DOE"))
    after = run(table("path", "DOE", "ROE"))
    lines = {patient: after.table.loc[name, "line"] for name, patient in after.patients().items()}
    assert lines == {"DOE": 2, "ROE": 3} and not after.redone


def test_two_runs_do_not_share_a_folder_of_results(folder, run, tmp_path):
    write_patient(folder / "DOE", "DOE")
    other = BatchRun(Batch(inputs=folder, results=tmp_path / "results"))
    other.start()
    with pytest.raises(InputError, match="another batch"):
        run(folder)


@pytest.mark.parametrize(
    ("header", "text", "data"),
    [
        ("a.mhd", f"{MHD}ElementDataFile = d 1.raw\n", ["d 1.raw"]),
        ("a.mhd", f"{MHD}ElementDataFile = LIST\np.raw\nq.raw\n", ["p.raw", "q.raw"]),
        ("a.mhd", f"{MHD}ElementDataFile = s%02d.raw 1 2 1\n", ["s01.raw", "s02.raw"]),
        ("a.nhdr", f"{NHDR}data file: d.bin\n", ["d.bin"]),
    ],
)
def test_new_data_behind_a_header_are_denoised_again(header, text, data, folder, run):
    (folder / header).write_text(text)
    for level in 10, 50:
        for name in data:
            np.full(2048 // len(data), level, "<i2").tofile(folder / name)
        done = run(folder, format="h5")
        (name,) = done.table.index
        np.testing.assert_allclose(read_output(done.output(name)), level, atol=0.01)


@pytest.mark.parametrize("kind", ["link", "virtual", "virtual behind a link"])
def test_new_frames_behind_an_hdf5_file_are_denoised_again(kind, folder, run, tmp_path):
    frames = noisy_projections(folder / "frames.h5", 1)
    holders = [folder / "scan.h5", folder / "middle.h5"]
    for path in holders:
        with h5py.File(shutil.copy(frames, path), "r+") as file:
            data = file["exchange/data"]
            layout = h5py.VirtualLayout(data.shape, data.dtype)
            layout[:] = h5py.VirtualSource("frames.h5", "exchange/data", data.shape)
            del file["exchange/data"]
            if kind == "virtual" or path.stem == "middle":
                file.create_virtual_dataset("exchange/data", layout)
            else:
                target = "frames.h5" if kind == "link" else "middle.h5"
                file["exchange/data"] = h5py.ExternalLink(target, "exchange/data")
    run(holders[0])
    noisy_projections(frames, 1, seed=1)
    done = run(holders[0])
    denoise_file(frames, tmp_path / "new.h5", "fbp")
    (name,) = done.redone
    np.testing.assert_array_equal(read_output(done.output(name)), read_output(tmp_path / "new.h5"))
    with pytest.raises(InputError, match="the output is an input"):
        denoise_file(holders[0], frames, "fbp", overwrite=True)
