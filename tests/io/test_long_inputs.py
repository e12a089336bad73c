"""Reading takes a bounded number of passes over an input, however long that is."""

import shutil
from pathlib import Path
from unittest import mock

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from inputs import names_in, noisy_projections, read_output

from frequencyct import denoise_file, open_images, open_input
from frequencyct.cli import main
from frequencyct.io import scratch
from frequencyct.io.images import nifti
from frequencyct.io.projections import frames
from frequencyct.io.projections.frames import Frames


@given(
    shape=st.tuples(*[st.integers(1, 12)] * 3),
    block=st.integers(1, 13),
    depth=st.integers(1, 5),
    kind=st.sampled_from(["u1", ">u2", "i4", "f8"]),
    data=st.data(),
)
def test_rows_are_right_in_any_order_and_take_few_passes(shape, block, depth, kind, data):
    array, reads = (
        np.random.default_rng(0).integers(200, size=shape).astype(kind),
        np.zeros(shape[:2]),
    )

    def load(which, rows):
        reads[which, rows] += 1
        return array[which, rows]

    stack = Frames(Path("stack"), shape, load, block, depth)
    with mock.patch.object(frames, "BUFFER_BYTES", 50):
        for row in data.draw(st.permutations(range(shape[1]))):
            stack.expect([row])
            np.testing.assert_array_equal(stack.row(row), array[:, row])
    assert reads[-1, 1:].max(initial=0) <= 2 and stack._passes <= 5


def chunked(path, rows, chunks):
    plain = noisy_projections(path.with_name("plain.h5"), rows)
    with h5py.File(shutil.copy(plain, path), "r+") as file:
        values = file["exchange"].pop("data")[:]
        file.create_dataset("exchange/data", data=values, chunks=chunks, compression="gzip")
    return plain


@pytest.mark.parametrize("chunks", [(1, 40, 96), (16, 8, 32)])
def test_compressed_projections_are_read_twice_and_give_the_same(chunks, tmp_path, monkeypatch):
    plain, read, sizes = chunked(tmp_path / "in.h5", 40, chunks), h5py.Dataset.__getitem__, []
    denoise_file(plain, tmp_path / "plain-out.h5", "fbp")

    def counting(node, at, **options):
        values = read(node, at, **options)
        sizes.extend([len(values)] if node.name == "/exchange/data" else [])
        return values

    monkeypatch.setattr(h5py.Dataset, "__getitem__", counting)
    monkeypatch.setattr(frames, "BUFFER_BYTES", 2**14)
    denoise_file(tmp_path / "in.h5", tmp_path / "out.h5", "fbp")
    assert 120 < sum(sizes) < 2.2 * 120 * 40 / chunks[1]
    np.testing.assert_array_equal(*(read_output(tmp_path / n) for n in ("out.h5", "plain-out.h5")))


def test_a_gzip_stream_is_unpacked_once(tmp_path, monkeypatch):
    stack, parts, passes = (
        np.random.default_rng(0).integers(999, size=(30, 40, 40), dtype="i2"),
        nifti._parts,
        [],
    )
    nibabel.save(nibabel.Nifti1Image(stack.T, np.eye(4)), path := tmp_path / "in.nii.gz")
    monkeypatch.setattr(nifti, "_parts", lambda path: passes.append(1) or parts(path))
    volume = open_images(path)
    path.unlink()
    np.testing.assert_array_equal(volume.read(range(29, -1, -1)), stack[::-1])
    assert len(passes) == 1


def test_scratch_space_is_stated_and_checked_first(tmp_path, monkeypatch, capsys):
    chunked(tmp_path / "in.h5", 40, (1, 40, 96))
    monkeypatch.delenv("TMPDIR", raising=False)
    monkeypatch.setattr(scratch, "BUFFER_BYTES", 10**6)
    command = ["denoise", str(tmp_path / "in.h5"), str(tmp_path / "out.h5"), "--method", "fbp"]
    with mock.patch("shutil.disk_usage", lambda _: mock.Mock(free=10**6)):
        assert main(command) == 1
    assert f"needs 2 MB of scratch space in {tmp_path}" in capsys.readouterr().err
    assert names_in(tmp_path) == ["in.h5", "plain.h5"]
    assert main(command) == 0
    assert f"using 2 MB of scratch space in {tmp_path}" in capsys.readouterr().err
    assert names_in(tmp_path) == ["in.h5", "out.h5", "plain.h5"]


def test_tiff_frames_of_mixed_types_keep_their_values(tmp_path):
    with h5py.File(noisy_projections(tmp_path / "in.h5", 3)) as file:
        counts = file["exchange/data"][:] / 8
    for name in "mixed", "float":
        (tmp_path / name).mkdir()
        for view, frame in enumerate(counts):
            whole = frame.astype("u2")
            tifffile.imwrite(
                tmp_path / f"{name}/{view}.tif",
                frame.astype("f") if view else whole.astype("u2" if name == "mixed" else "f"),
                photometric="minisblack",
            )
    keys = "beam: parallel\nvalues: counts\naxes: [view, row, channel]\n"
    keys += "views: 120\nangle_step_deg: 1.5"
    (tmp_path / "g.yaml").write_text(keys)
    scans = (
        open_input(tmp_path / name, geometry=tmp_path / "g.yaml").scan([1])
        for name in ("mixed", "float")
    )
    np.testing.assert_array_equal(*(scan.sinogram for scan in scans))
