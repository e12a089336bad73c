import os

import numpy as np
import pytest
from inputs import ct_dataset, noisy_series

from frequencyct import InputError
from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.run import BatchRun


def listed(inputs, **keys):
    return BatchRun(Batch(inputs=inputs, **{"results": inputs.parent / "results", **keys})).inputs


def test_a_folders_entries_get_pseudonyms_that_other_entries_do_not_change(tmp_path):
    (folder := tmp_path / "in").mkdir()
    noisy_series(folder / "Doe Jane", 1)
    for name in "b.nii.gz", "b.npy", "c.npy", "c.yaml", "notes.txt", ".hidden":
        (folder / name).touch()
    before = listed(folder)
    assert [one.row.geometry and one.row.geometry.name for one in before.values()] == [
        None,
        None,
        "c.yaml",
        None,
    ]
    assert "doe" not in str(list(before)).lower()
    (folder / "a.h5").touch()
    assert list(listed(folder))[1:] == list(before)
    names = list(listed(folder, names="files"))
    assert [name[:2] for name in names] == ["a", "b-", "b-", "c", "Do"] and len(set(names)) == 5


def test_each_series_of_a_dicom_folder_is_an_input(tmp_path):
    folder = noisy_series(tmp_path / "in", 2)
    other = ct_dataset(np.zeros((16, 16)), SeriesInstanceUID="1.2.9", SeriesNumber=7)
    other.save_as(folder / "IM7", enforce_file_format=True)
    assert [(one.row.path, one.row.series) for one in listed(folder).values()] == [
        (folder, "2"),
        (folder, "7"),
    ]


def test_a_table_is_read_as_a_spreadsheet_saves_it(tmp_path):
    table = tmp_path / "scans.csv"
    table.write_text(
        "My scans\n\nPath;Name;Centre;Remove stripes;Format\n"
        "a.h5;=fürst {x}/..;10,5;Yes;.TIF\n;;;;\nb.h5;;;;\n"
    )
    (name, first), (_, second) = listed(table, centre=3, format="nii").items()
    assert (name, first.line, first.row.path) == ("fürst_x", 4, tmp_path / "a.h5")
    options = [(one.row.centre, one.row.remove_stripes, one.row.format) for one in (first, second)]
    assert options == [(10.5, True, "tif"), (3, False, "nii")]
    table.write_text("path;photons\na.h5;10,000\n")
    with pytest.raises(InputError, match="decimals or thousands"):
        listed(table)
    table.write_text("path\na.h5\n./a.h5\n")
    with pytest.raises(InputError, match="line 3: the same input is on line 2"):
        listed(table)


def test_the_results_replace_nothing_of_the_users(tmp_path):
    folder = noisy_series(tmp_path / "in", 1)
    for results in folder, folder / "out", tmp_path:
        with pytest.raises(InputError, match="separate folders"):
            listed(folder, results=results)
    (tmp_path / "results/denoised").mkdir(parents=True)
    with pytest.raises(InputError, match="would replace"):
        listed(folder)


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        *[("photons", cell, None) for cell in ("20.000", "20,000", "+1.500", "1.000.000", "1,5,0")],
        *[("photons", cell, 20_000) for cell in ("20000", "2e4", "2,0E+04", "20000.000")],
        ("centre", "1.024", None),
        ("centre", "511.500", 511.5),
    ],
)
def test_a_number_is_read_rightly_or_refused(column, cell, value, tmp_path):
    (table := tmp_path / "scans.csv").write_text(f"path;{column}\na.h5;{cell}\n")
    if value is None:
        with pytest.raises(InputError, match=f"line 2: {column}"):
            listed(table)
    else:
        (given,) = listed(table).values()
        assert getattr(given.row, column) == value


def test_a_file_whose_name_is_not_utf_8_is_an_input(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / os.fsdecode(b"M\xfcller.h5")).touch()
    assert list(listed(folder, names="files")) == ["M_ller"]
