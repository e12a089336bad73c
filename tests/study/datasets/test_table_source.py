from pathlib import Path

import numpy as np
import pytest

from frequencyct.scan import InputError
from frequencyct.study.datasets.table import SliceTable

SAMPLE = Path(__file__).parents[3] / "config" / "sample.tsv"


def cases_of(path, site):
    return SliceTable(source="table", table=path).cases(site)


def test_the_sample_has_its_patients(site):
    cases = cases_of(SAMPLE, site)
    patients = {s: {c.patient for c in cases if c.split == s} for s in ("train", "tune", "test")}
    assert [len(each) for each in patients.values()] == [2, 4, 7]
    assert [case.name for case in cases if case.neighbours] == ["LIDC-IDRI-0001", "R01-001"]
    assert [case.name for case in cases if case.patient == "A002304"] == ["A002304-1", "A002304-2"]


SAVED = {
    "semicolons": lambda text: text.replace("\t", ";"),
    "quoted": lambda text: "\n".join(
        '"' + s.replace("\t", '", "') + '"' for s in text.splitlines()
    ),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: "Patients, by role\n\n" + text.replace("\n", "\n\t\t\n"),
    "capitals": lambda text: text.replace("series_uid", "Series UID ").replace("test\t", "TEST\t"),
    "sorted": lambda text: "\n".join(text.splitlines()[:1] + text.splitlines()[:0:-1]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(site, tmp_path, way):
    (tmp_path / "saved.csv").write_bytes(SAVED[way](SAMPLE.read_text()).encode())
    assert cases_of(tmp_path / "saved.csv", site) == cases_of(SAMPLE, site)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1.3.6.1.4.1.14519.5.2.1.99.1071.336", "1,36E+60\t", "line 2: more cells"),
        ("1.3.6.1.4.1.14519.5.2.1.99.1071.336", "1,36E+60", "line 2: series_uid .* spreadsheet"),
        ("tune\tA002304", "test\tA002304", "line 3: the patient A002304 has the role"),
        ("tune\tA002304", "tune\ta002304", "line 3: .* spelling"),
        ("tune\tA002304", "tuning\tA002304", "line 2: role is 'tuning'"),
        ("tune\tA002304", "tune\t", "line 2: patient is empty"),
        ("tune\tA002304", "tune\t../A002304", "line 2: patient is '../A002304'"),
        ("test\tR01-001", "neighbour\tR01-001", "only neighbour rows"),
        ("sop_instance_uid", "sop", "no header line with the columns sop_instance_uid"),
        ("\tsample/A002304", '\t"sample/A002304', "a quotation mark"),
        ("\tfile", "\trole", "two columns are named 'role'"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(site, tmp_path, old, new, cause):
    (tmp_path / "wrong.tsv").write_text(SAMPLE.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"wrong.tsv.*{cause}"):
        cases_of(tmp_path / "wrong.tsv", site)


def test_utf_16_is_refused_by_name(site, tmp_path):
    (tmp_path / "table.txt").write_text(SAMPLE.read_text(), "utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        cases_of(tmp_path / "table.txt", site)


@pytest.fixture
def listed(series, bucket, write_table):
    """Slices 3 to 5 of a series of seven, whose headers are too long for one read."""
    scan = series(7, ImageComments="x" * 9000, StudyDescription="", PatientComments="y" * 9000)
    shared = dict(patient="P", collection="c", licence="l", doi="d", series_uid=scan.uid)
    shared["idc_series_uuid"] = bucket.put(scan.files)
    rows = [
        dict(role=role, sop_instance_uid=scan.slice_uids[index], file=f"top/P/{index}", **shared)
        for index, role in ((4, "neighbour"), (3, "test"), (2, "neighbour"))
    ]
    return SliceTable(source="table", table=write_table(rows)), scan


@pytest.mark.parametrize("name", ["{}", "renamed-{}.ima"])
def test_a_download_equals_the_folder(listed, site, s3_site, tmp_path, name):
    table, scan = listed
    (case,) = table.cases(site)
    folder = scan.write(tmp_path / "data" / "P", name).parent
    (folder / "notes.txt").write_text("not DICOM")
    local = table.prepare(case, site.model_copy(update={"data_folder": folder}))
    table.download(case, s3_site)
    assert all(path.exists() for path in table.inputs(case, site))
    assert len(list(site.cache.rglob("*.dcm"))) == 3
    offline = table.prepare(case, site)
    assert (offline.scan.numbers, offline.scored) == (local.scan.numbers, local.scored)
    assert (local.scan.numbers, local.scored) == ((3, 4, 5), (4,))
    np.testing.assert_array_equal(offline.scan.sinogram, local.scan.sinogram)
    np.testing.assert_array_equal(local.reference[1, 20:44, 20:44], scan.hu[3][20:44, 20:44])


def test_a_file_with_the_right_name_and_another_uid_is_not_taken(listed, series, site, tmp_path):
    table, _ = listed
    folder = series(7).write(tmp_path / "P", "{}")
    with pytest.raises(InputError, match="no readable DICOM file there has the SOP instance UID"):
        table.prepare(table.cases(site)[0], site.model_copy(update={"data_folder": folder}))


def test_the_sample_folder_holds_the_sample(real_data, site):
    site = site.model_copy(update={"data_folder": real_data / "sample"})
    table = SliceTable(source="table", table=SAMPLE)
    cases = {case.name: case for case in table.cases(site)}
    assert sum(len(table.fetch(case, site)) for case in cases.values()) == 53
    assert all(
        table.inputs(case, site) == sorted(table.fetch(case, site)) for case in cases.values()
    )
