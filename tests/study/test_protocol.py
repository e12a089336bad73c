"""What was fixed before the cohort's study: its patients, settings and size."""

import json
from pathlib import Path

import pandas as pd
import pytest

from frequencyct import InputError
from frequencyct.methods.base import STEP_CAPS
from frequencyct.methods.registry import all_methods, find_method
from frequencyct.study.config import load_study, read_yaml
from frequencyct.study.pieces import Pieces
from frequencyct.study.plan import LABELLED_SET, TRAINING_SET, Plan
from frequencyct.study.report.estimate import costs, totals
from frequencyct.study.stages.tuning import enough_steps

ROOT = Path(__file__).parents[2]
TIMINGS = ROOT / "benchmarks"
TRIALS = pd.read_csv(ROOT / "results/reference/sample/trials.csv")
SAMPLE = load_study(read_yaml(ROOT / "config/sample.yaml"))
TUNED = read_yaml(ROOT / "config/tuned.yaml")


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


def plan(name, **changes):
    return Plan(load_study(read_yaml(Path(f"config/{name}.yaml")) | changes))


def test_the_cohort_tests_forty_patients_that_no_other_study_has_and_learns_from_the_sample():
    cohort = plan("cohort")

    def patients(cases):
        return {cohort.cases["cohort"][case].patient for case in cases}

    tables = {
        f.stem: set(pd.read_csv(f, sep="\t")["patient"]) for f in Path("config").glob("*.tsv")
    }
    tested = patients(cohort.split("cohort", "test"))
    assert len(tested) == 40 and tested == tables.pop("cohort")
    assert not tested & set().union(*tables.values())
    for group in TRAINING_SET, LABELLED_SET:
        assert patients(cohort.group_cases("cohort", group)) == tables["sample"]
    assert not cohort.scored("trial") and not cohort.scored("rung")


def test_a_patient_cannot_be_in_the_training_table_too():
    both = {"source": "table", "table": "config/sample.tsv", "training": "config/sample.tsv"}
    with pytest.raises(InputError, match=r"A002304 is in config/sample\.tsv too"):
        plan("cohort", datasets={"cohort": both})


@pytest.mark.parametrize("row", TUNED)
def test_the_tuned_settings_are_the_best_trial_which_lies_at_no_edge(row):
    method = find_method(SAMPLE.methods[row].method or row)
    for dose, chosen in TUNED[row].items():
        own = TRIALS.query("method == @row and dose == @dose")
        trials = [*map(json.loads, own["settings"])]
        assert trials == list(method.search)
        assert chosen == trials[own["psnr"].argmax()]
        for key, value in chosen.items():
            tried = {trial[key] for trial in trials}
            assert min(tried) < value < max(tried), (dose, key)
    if row == method.name:
        own = TRIALS.query("method == @row and dose == 0.1")
        usual = [method.configure(settings=trial) == method.configure() for trial in method.search]
        assert own["psnr"][usual].item() > own["psnr"].max() - 0.1


@pytest.mark.parametrize("name", ["cohort", "sample", "paper"])
def test_each_baseline_has_both_domains_and_the_weaker_is_the_one_that_tuning_found(name):
    study = load_study(read_yaml(Path(f"config/{name}.yaml")))
    best = TRIALS.groupby("method")["psnr"].max()
    rows = {}
    for row, entry in study.methods.items():
        if find_method(entry.method or row).role == "baseline":
            rows.setdefault(entry.method or row, {})[entry.weaker] = row
    assert len(rows) == 8
    assert all(best[pair[True]] < best[pair[False]] for pair in rows.values())


def test_the_converged_budget_is_where_the_ladder_levels_off():
    variants, ladders = plan("sample").variants, read_yaml(Path("config/ladder.yaml"))
    found = {
        variants[row].method: enough_steps(ladder, STEP_CAPS[variants[row].regime])
        for row, ladder in ladders.items()
    }
    assert found == {m: m.converged for m in all_methods().values() if m.converged}


@pytest.mark.parametrize(
    "scores, enough", [((30, 31, 32, 33), 4), ((30, 31, 31.04, 33), 2), ((30, 29, 28, 27), 1)]
)
def test_training_stops_where_more_steps_stop_helping_or_at_the_cap(scores, enough):
    assert enough_steps(dict(zip((1, 2, 4, 8), scores, strict=True)), 4) == enough


def test_the_published_budget_fits_a_data_sets_schedule_once_for_the_data_set():
    paper = plan("paper", budget="published")
    cases = paper.split("lidc-idri", "test")
    for name in "noise2sim-sinogram", "noise2match":
        assert {paper.model_group("lidc-idri", case, name) for case in cases} == {TRAINING_SET}


def test_the_studies_fit_their_limits_by_the_estimate(monkeypatch):
    monkeypatch.setattr("frequencyct.study.datasets.mayo_2016.Mayo2016.missing", lambda *_: None)
    paper, cohort = (costs(plan(name), TIMINGS) for name in ("paper", "cohort"))
    assert paper.notna().all(axis=None) and cohort.notna().all(axis=None)
    _, hours, gib = totals(paper, plan("paper").study.resources.jobs_per_gpu)
    assert hours <= 24 and gib * 2**30 < 23e9
    assert 5 < totals(cohort, 1)[0] < 7


def test_the_estimate_follows_the_steps_and_the_draws():
    def hours(steps, **changes):
        methods = {"fbp": None, "frequencyct": {"settings": {"steps": steps}}}
        demo = plan("config", methods=methods, ablations={}, **changes)
        return costs(demo, TIMINGS).loc["frequencyct", "one_core"]

    timed = pd.read_csv(TIMINGS / "timings.csv").query("method == 'frequencyct'")
    assert 3600 * (hours(1100) - hours(100)) == pytest.approx(2 * 1000 * timed["step_s"].item())
    assert hours(100, draws=3) == pytest.approx(3 * hours(100))


def test_a_piece_stands_in_for_its_row_until_what_decides_it_changes(tmp_path):
    def pieces(**changes):
        return Pieces(plan("cohort", results=tmp_path, **changes))

    piece = pieces().file("neighbor2neighbor")
    piece.parent.mkdir(parents=True)
    piece.touch()
    assert pieces(data_folder=tmp_path).scores("neighbor2neighbor") == [piece]
    assert piece not in pieces().scores("zs-n2n")
    datasets = read_yaml(Path("config/cohort.yaml"))["datasets"]
    datasets["cohort"]["roles"] = {"A002304": None}
    for changes in (
        {"seed": 1},
        {"most_steps": 9},
        {"protocol": {"views": 99}},
        {"datasets": datasets},
    ):
        assert piece not in pieces(**changes).scores("neighbor2neighbor")
