"""A name follows its series, and never moves to another patient."""

import shutil
import tempfile
from pathlib import Path

import pydicom
import pytest
from batches import run_batch, uid_of, write_patient
from hypothesis import given, settings
from hypothesis import strategies as st

PATIENTS = st.sets(st.sampled_from(["AAA", "BBB", "CCC", "DDD"]), min_size=1)


@settings(max_examples=8)
@given(st.lists(PATIENTS, min_size=2, max_size=3), st.sampled_from(["pseudonyms", "files"]))
def test_series_that_come_and_go_in_one_folder_keep_their_names(visits, names):
    with tempfile.TemporaryDirectory() as home:
        folder, known = Path(home, "in"), {}
        for present in visits:
            shutil.rmtree(folder, ignore_errors=True)
            for patient in present:
                write_patient(folder, patient)
            done = run_batch(folder, Path(home, "results"), names=names)
            now = done.patients()
            assert known.items() <= now.items()
            assert sorted(now.values()) == sorted({*known.values(), *present})
            for name, patient in now.items():
                assert (done.results / "inputs" / name).readlink().name == f"{patient}0.dcm"
                assert done.table.loc[name, "outcome"] == ["kept", "denoised"][patient in present]
            known = now


def test_a_new_series_in_the_folder_reruns_no_other(folder, run):
    write_patient(folder, "BBB")
    run(folder)
    done = run(write_patient(folder, "AAA"))
    assert [done.patients()[name] for name in done.redone] == ["AAA"]


@pytest.mark.parametrize("names", ["pseudonyms", "files"])
@pytest.mark.parametrize("same_uid", [False, True])
def test_another_patient_at_the_same_path_gets_another_name(names, same_uid, folder, run):
    write_patient(folder / "today", "DOE")
    before = run(folder, names=names).patients()
    shutil.rmtree(folder / "today")
    write_patient(folder / "today", "ROE", SeriesInstanceUID=uid_of("DOE" if same_uid else "ROE"))
    after = run(folder, names=names).patients()
    assert before.items() < after.items() and sorted(after.values()) == ["DOE", "ROE"]


def test_a_series_that_moves_keeps_its_name_and_its_result(folder, run):
    write_patient(folder / "a", "DOE")
    (name,) = run(folder).redone
    (folder / "a").rename(folder / "b")
    done = run(folder)
    assert (list(done.table.index), done.redone) == ([name], [])
    assert (done.results / "inputs" / name).resolve() == folder / "b"


def test_a_name_in_the_table_is_not_given_to_another_patient(folder, run, table):
    for name in "DOE", "ROE":
        write_patient(folder / name, name)
    run(table("path,name", "DOE,a"))
    done = run(swapped := table("path,name", "ROE,a"))
    assert (done.outcomes, done.patients()) == (["refused", "kept"], {"a": "DOE"})
    shutil.rmtree(done.results / "denoised/a")
    assert run(swapped).patients() == {"a": "ROE"}


def test_a_series_is_chosen_by_its_uid_which_is_not_stored(folder, run, table):
    for name in "DOE", "ROE":
        write_patient(folder / "all", name)
    done = run(table("path,series", f"all,{uid_of('ROE')}", f"all,{uid_of('POE')}"))
    assert done.outcomes == ["denoised", "refused"] and list(done.patients().values()) == ["ROE"]
    assert not any(uid_of("POE") in path.read_text() for path in done.results.rglob("*.json"))


def test_each_phase_of_a_loose_series_has_its_own_result(folder, run):
    for phase in 1, 2:
        write_patient(
            folder,
            f"P{phase}",
            PatientName="DOE",
            PatientID="1",
            **{"SeriesInstanceUID": "1.2.5", "AcquisitionNumber": phase},
        )
    before = run(folder).table.index
    done = run(write_patient(folder, "AAA"))
    firsts = (pydicom.dcmread(done.output(name) / "00001.dcm") for name in before)
    assert [first.AcquisitionNumber for first in firsts] == [1, 2] and len(done.redone) == 1
