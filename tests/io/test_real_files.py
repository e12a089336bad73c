"""Files from real scanners, in the folder that FREQUENCYCT_TEST_DATA names."""

import csv

import h5py
import numpy as np
import pytest
from scipy.io import loadmat
from scipy.ndimage import binary_fill_holes, gaussian_filter

from frequencyct import InputError, open_images, open_input
from frequencyct.physics.projection.backends import projector


def test_each_awkward_file_gives_its_hu_or_a_cause(real_data):
    causes = {"perfusion": "perfusion", "LOCALIZER": "localizer", "capture": "Capture"}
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
        assert cause is None and volume.in_hu == ("NOT Hounsfield" not in row["note"])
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


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_the_repairs_leave_clean_scans_alone(real_data):
    with h5py.File(path := real_data / "measured/tomopy/tooth.h5") as file:
        data, flat, dark = (file[f"exchange/data{end}"][()] for end in ("", "_white", "_dark"))
    plain = {
        open_input(path): -np.log((data - dark.mean(0)) / (flat - dark).mean(0)).swapaxes(0, 1)
    }
    struct = loadmat(
        path := real_data / "measured/htc2022/htc2022_ta_full.mat", simplify_cells=True
    )
    plain[open_input(path)] = struct["CtDataFull"]["sinogram"][None, :-1]
    for name in "flat_40mA", "arc_noise_free":
        path = real_data / f"xcist/{name}.npy"
        source = open_input(path, geometry=path.with_suffix(".yaml"))
        plain[source] = np.log(np.load(path.with_stem(f"{name}_air")) / np.load(path))[None]
    for source, sinograms in plain.items():
        expected = projector(source.geometry).fbp(sinograms)
        assert rms(source.scan(range(len(source))).reconstruction() - expected) < 0.01 * rms(
            expected
        )


def test_xcists_two_detectors_give_one_image(real_data):
    paths = (real_data / f"xcist/{shape}_noise_free.npy" for shape in ("arc", "flat"))
    scans = (open_input(path, geometry=path.with_suffix(".yaml")).scan([0]) for path in paths)
    arc, flat = (gaussian_filter(scan.in_units(scan.reconstruction()[0]), 1.5) for scan in scans)
    assert rms((arc - flat)[binary_fill_holes(flat > -500)]) < 8


def test_the_quail_cut_to_an_offset_detector(real_data, tmp_path):
    whole = open_input(real_data / "measured/quail/QuailChestPhantomAHigh_ct_project_2d.mat").scan(
        [0]
    )
    np.save(tmp_path / "cut.npy", whole.sinogram[0, :, 220:])
    (tmp_path / "g.yaml").write_text(
        "beam: fan\nvalues: line_integrals\nviews: 720\nangle_step_deg: 0.5\nchannel_mm: 0.2\n"
        "source_axis_mm: 252\nsource_detector_mm: 420"
    )
    cut = open_input(tmp_path / "cut.npy", geometry=tmp_path / "g.yaml").scan([0])
    ours, theirs = (gaussian_filter(scan.reconstruction()[0], 2) for scan in (cut, whole))
    assert rms(ours - theirs) < 0.05 * rms(theirs)


def test_the_neutron_folder_needs_only_its_beam_and_angles(real_data, tmp_path):
    (tmp_path / "g.yaml").write_text("beam: parallel\nlast_angle_deg: 360")
    source = open_input(real_data / "measured/neutron", geometry=tmp_path / "g.yaml")
    assert (len(source), source.geometry.views) == (12, 375)
    assert source.geometry.axis_channel == pytest.approx(399, abs=1)
    assert abs(source.glance(5)[:, :40].mean()) < 0.05  # The flats bring the air to zero.
