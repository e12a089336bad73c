import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from frequencyct.physics.embedding import crop
from frequencyct.physics.geometry import Geometry, even_angles
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import Ellipse, project_ellipses
from frequencyct.scan import InputError
from frequencyct.study.datasets.own_files import OwnFiles

SECRET = "SURNAME"


@pytest.fixture
def own(write_table):
    return lambda rows, **settings: OwnFiles(source="files", table=write_table(rows), **settings)


def prepare(dataset, site):
    return dataset.prepare(dataset.cases(site)[0], site)


def test_the_workflow_learns_only_pseudonyms(own, series, site, tmp_path):
    rows = []
    for index, patient in enumerate([SECRET, "other", SECRET.lower()]):
        series(1, PatientName=SECRET).write(tmp_path / f"{SECRET} {index}")
        rows.append({"Path": f"{SECRET} {index}", "Patient": patient})
    dataset = own(rows, noise="supplied")
    cases = dataset.cases(site)
    assert [case.name for case in cases] == ["case-01-1", "case-01-2", "case-02"]
    told = [[asdict(case), dataset.inputs(case, site)] for case in cases]
    assert SECRET not in json.dumps([told, dataset.model_dump(), dataset], default=repr).upper()
    (tmp_path / f"{SECRET} 1" / "0.dcm").write_bytes(series(1).files[0])
    assert [a == b for a, b in zip(cases, dataset.cases(site), strict=True)] == [True, True, False]


def test_simulation_keeps_anatomy_in_the_corners(own, site, tmp_path):
    import nibabel

    hu = np.full((48, 48, 3), 40, np.int16)
    hu[20:28, 20:28] = -1000
    nibabel.save(nibabel.Nifti1Image(hu, np.diag([4, 4, 4, 1])), tmp_path / "scan.nii")
    dataset = own([{"path": "scan.nii"}], noise="simulated", slices=1, neighbours=1)
    scan, reference, scored, field, _ = prepare(dataset, site)
    assert (scan.numbers, scored, scan.noise) == ((0, 1, 2), (1,), None)
    np.testing.assert_array_equal(crop(reference, field), hu.T)
    assert crop(scan.in_units(scan.reconstruction()), field)[1, :4, :4].mean() > -50


def test_images_are_paired_with_a_reference_in_the_same_folder(own, series, site, tmp_path):
    full, low = series(2, SeriesNumber=1), series(2, noise_hu=30, SeriesNumber=2)
    full.write(tmp_path / "study" / "a")
    low.write(tmp_path / "study" / "b")
    dataset = own([{"path": "study", "series": 2.0, "reference_series": 1}], noise="supplied")
    scan, reference, _, field, _ = prepare(dataset, site)
    np.testing.assert_array_equal(crop(reference, field), full.hu)
    np.testing.assert_allclose(crop(scan.in_units(scan.image), field), low.hu, atol=0.01)


@pytest.mark.parametrize("paired", [False, True])
def test_projections(own, site, tmp_path, paired):
    geometry = Geometry("parallel", even_angles(90, 180), 64, 1.0, 64, 1.0)
    clean = project_ellipses([Ellipse(0.02, 20, 20)], geometry)
    np.save(tmp_path / "full.npy", clean)
    np.save(tmp_path / "low.npy", NoiseModel(1e4, 0).sample(clean, np.random.default_rng(0)))
    keys = dict(beam="parallel", values="line_integrals", views=90, angle_step_deg=2)
    (tmp_path / "geometry.yaml").write_text(json.dumps(keys | dict(channel_mm=1, centre=31.5)))
    row = {"path": "low.npy", "geometry": "geometry.yaml", "reference": "full.npy" * paired}
    scan, reference, *_ = prepare(own([row], noise="measured"), site)
    assert np.median(scan.noise.photons) == pytest.approx(1e4, rel=0.4)
    if paired:
        np.testing.assert_allclose(reference[0, 28:36, 28:36], 0.02, rtol=0.02)
    else:
        assert reference is None
    halved = own([row], noise="measured", hold_out=2)
    if paired:
        with pytest.raises(InputError, match="other views are its reference"):
            prepare(halved, site)
    else:
        kept, held, *_ = prepare(halved, site)
        np.testing.assert_array_equal(kept.sinogram, scan.sinogram[:, ::2])
        whole = (kept.reconstruction() + held) / 2
        np.testing.assert_allclose(whole, scan.reconstruction(), atol=1e-4)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"path": f"{SECRET}/absent"}, "line 2: its path: no such file"),
        ({"path": f"{SECRET}/cut"}, "line 2: a file in its path: .*truncated"),
        ({"path": f"{SECRET}/cut.zip"}, "line 2: a file in its path: .*truncated"),
        ({"path": f"{SECRET}/good", "reference": f"{SECRET}/cut"}, "a file in its reference"),
        ({"path": f"{SECRET}/good", "reference": f"{SECRET}/moved"}, "differ in position"),
        ({"path": f"{SECRET}/good", "reference": f"{SECRET}/good/0.dcm"}, "but its reference"),
        ({"path": f"{SECRET}/good", "reference": f"{SECRET}/good"}, "is the scan itself"),
        ({"path": f"{SECRET}/good", "split": SECRET}, "line 2: split is wrong"),
        ({"path": f"{SECRET}/good", "refrence": SECRET}, "column 2 is none of"),
        ({"path": f"{SECRET}/good", "": SECRET}, "under no heading"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause_but_no_path(
    own, series, site, tmp_path, row, cause
):
    series(2).write(tmp_path / SECRET / "good")
    series(2, z_mm=[50, 52]).write(tmp_path / SECRET / "moved")
    cut = series(2).write(tmp_path / SECRET / "cut", SECRET + "'s {}.dcm")
    victim = min(cut.iterdir())
    victim.write_bytes(victim.read_bytes()[:2000])
    shutil.make_archive(cut, "zip", cut)
    with pytest.raises(InputError, match=cause) as failure:
        prepare(own([row], noise="supplied"), site)
    assert SECRET not in str(failure.value).replace(str(tmp_path), "")


def test_a_patient_cannot_be_in_two_splits(own, series, site, tmp_path):
    series(2).write(tmp_path / "scans")
    rows = [dict(path=f"scans/{n}.dcm", patient="P", split=s) for n, s in enumerate(["Tune", ""])]
    with pytest.raises(InputError, match="line 3: its patient is in another split on line 2"):
        own(rows, noise="simulated").cases(site)
