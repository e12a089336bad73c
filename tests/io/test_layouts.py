"""Projections in the folders and HDF5 layouts in which scanners save them."""

import h5py
import numpy as np
import pytest
import tifffile
from discs import FULL, HALF, assert_right, counts, exchange, fields, parallel

from frequencyct import open_input

DATA = counts(parallel() * np.array([[1], [0.5]]))
FLATS, DARKS = fields(2)


def assert_opens(path, geometry=None, pitch_mm=1.0):
    first, second = open_input(path, geometry=geometry).scan([0, 1]).reconstruction() * pitch_mm
    assert_right(first)
    assert_right(2 * second, spread=0.08)


def folder_of(tmp_path, views, flats, darks, keys=""):
    folder = tmp_path / "scan [1]"
    for name, frames in (views, DATA), (flats, FLATS), (darks, DARKS):
        for number, frame in enumerate(frames):
            (file := folder / name.format(number)).parent.mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(file, frame.astype(np.uint16))
    (tmp_path / "g.yaml").write_text(f"beam: parallel\nangle_step_deg: 0.9\n{keys}")
    return folder, tmp_path / "g.yaml"


@pytest.mark.parametrize(
    "names",
    [
        ("scan_{:06}.tif", "io{:06}.tif", "di{:06}.tif"),
        ("ct5s_{}.tif", "ob_{}.tif", "dc_{}.tif"),
        ("white_oak_{}.TIF", "white_oak_FlatField{}.TIF", "white_oak_DarkField{}.TIF"),
        ("white_oak_{}.tif", "I0_{}.tif", "dark{}.tif"),
        ("radios/{}.tiff", "flats/{}.tiff", "darks/{}.tiff"),
        ("scan{}.tif", "g{}.tif", "x{}.tif", "projections: scan*\nflat: g*\ndark: x*"),
        ("p/{}.tif", "flat{}.tif", "dark{}.tif", "projections: p"),
        ("a{}.tif", "leer{}.tif", "aus{}.tif", "flat: LEER*\ndark: [aus0.tif, aus1.tif]"),
        ("a{}.tif", "a_x{}.tif", "b/{}.tif", "projections: a*\nflat: a_x?.tif\ndark: b"),
    ],
)
def test_flats_and_darks_beside_the_projections(tmp_path, names):
    assert_opens(*folder_of(tmp_path, *names))


def test_a_folder_that_could_be_misread_is_refused(tmp_path, refusal):
    folder, file = folder_of(tmp_path, "a{}.tif", "leer{}.tif", "dark{}.tif")
    (folder / "scan.xtekct").touch()
    assert "denoise the reconstructed volume" in refusal(folder)
    assert "say which are which" in refusal(folder, "--geometry", file)
    file.write_text(file.read_text() + "flat: leer*")
    (folder / "a17.tif").unlink()
    assert "number of `views`" in refusal(folder, "--geometry", file)


@pytest.mark.parametrize(
    "settings",
    [
        {"rotation_start": [0.0], "rotation_step": [0.9], "num_angles": [400]},
        {"start": 0, "step": 0.9},
        {"range": [359.1] * 400, "num_angles": [400] * 400},
    ],
)
def test_data_exchange_with_its_angles_under_process(tmp_path, settings, refusal):
    path = exchange(tmp_path / "a.h5", counts(parallel(FULL) * np.array([[1], [0.5]])), None)
    with h5py.File(path, "r+") as file:
        file.create_group("process/acquisition/rotation").update(settings)
    assert_opens(path)
    with h5py.File(path, "r+") as file:
        file["process/acquisition/rotation"].pop("num_angles", None)
        file["process/acquisition/rotation/num_angles"] = 402
    assert "of the 402 that were planned" in refusal(path)


@pytest.mark.parametrize(("left_right", "up_down"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_files_that_the_nxtomo_package_writes(tmp_path, left_right, up_down):
    nxtomo, units = (
        pytest.importorskip("nxtomo"),
        pytest.importorskip("pint").get_application_registry(),
    )
    scan, frames = nxtomo.NXtomo(), np.concatenate([DARKS, FLATS, DATA, DATA[:2]])
    detector = scan.instrument.detector
    detector.data = frames[:, :: -1 if up_down else 1, :: -1 if left_right else 1]
    detector.image_key_control = [2] * 6 + [1] * 6 + [0] * 200 + [-1] * 2
    detector.x_pixel_size = detector.y_pixel_size = 6.5 * units.micrometer
    detector.distance, scan.instrument.source.distance = 0.1 * units.meter, -50 * units.meter
    detector.set_transformation_from_lr_flipped(bool(left_right))
    detector.set_transformation_from_ud_flipped(bool(up_down))
    scan.sample.x_pixel_size = scan.sample.y_pixel_size = 0.65 * units.micrometer
    scan.sample.rotation_angle = np.r_[[0] * 12, HALF, 0, 0.9] * units.degree
    scan.save(str(tmp_path / "a.nx"), "entry0000")
    assert_opens(tmp_path / "a.nx", pitch_mm=0.65e-3)


def write_linked_frames(folder):
    """Write the files that Diamond's k11-18014.nxs links to: 100 flats, 3001 views, 100 darks."""
    folder.mkdir()
    degrees = np.linspace(0, 180, 3001)
    views = counts(parallel(degrees) * np.array([[1], [0.5]]))
    frames = np.concatenate(
        [np.resize(FLATS, (100, 2, 128)), views, np.resize(DARKS, (100, 2, 128))]
    )
    with h5py.File(folder / "k11-18014-imaging.h5", "w") as file:
        file["entry/detector/detector"] = frames.astype(np.uint16)
    with h5py.File(folder / "k11-18014-pcompPanda.h5", "w") as file:
        file["entry/gts_theta.value/gts_theta.value"] = np.pad(degrees, 100)[:, None, None]
    with h5py.File(folder / "k11-18014-EtherCAT.h5", "w") as file:
        file["entry/detector/detector"] = np.zeros((3201, 1, 1))
        file["entry/detector/gts_theta_set"] = np.pad(degrees, 100)


def test_a_real_nexus_header_without_the_nxtomo_definition(tmp_path, real_data, refusal):
    path = tmp_path / "k11-18014.nxs"
    path.write_bytes((real_data / "measured/diamond" / path.name).read_bytes())
    assert "k11-18014-imaging.h5" in refusal(path)
    write_linked_frames(tmp_path / "k11-18014")
    assert_opens(path)


@pytest.mark.parametrize(
    "keys", ["", "variable: entry/camera/data\nviews: 200\nangle_step_deg: 0.9"]
)
def test_nexus_frames_are_sorted_by_their_image_key(tmp_path, keys):
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        file["entry/instrument/pco/data"] = np.concatenate([FLATS, DATA, DARKS])
        file["entry/instrument/pco/image_key"] = [1] * 6 + [0] * 200 + [2] * 6
        file["entry/camera/data"] = h5py.SoftLink("/entry/instrument/pco/data")
        file["entry/camera/stage_theta"] = np.pad(HALF, 6)
    (tmp_path / "g.yaml").write_text(f"beam: parallel\n{keys}")
    assert_opens(tmp_path / "a.nxs", tmp_path / "g.yaml" if keys else None)
