import json
import math
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_rel

from frequencyct.evaluation.statistics import Difference, holm, paired, summarise
from frequencyct.study.report.claims import claims, decide
from frequencyct.study.report.compare import differences
from frequencyct.study.report.paired_tables import comparisons, verdicts
from frequencyct.study.report.results import Results
from frequencyct.study.report.table import Table
from frequencyct.study.report.table_files import as_latex, as_markdown
from frequencyct.study.report.tables import headline

REFERENCE = Path(__file__).parents[2] / "results/reference"


@pytest.fixture
def results(tmp_path):
    return Results(shutil.copytree(REFERENCE, tmp_path / "copy"))


def test_holm_on_a_worked_example():
    assert holm([0.01, math.nan, 0.04, 0.03]) == pytest.approx(
        [0.03, math.nan, 0.06, 0.06], nan_ok=True
    )


def test_the_patient_is_the_unit():
    slices = {"a": [(31, 30), (33, 30), (35, 30)], "b": [(31, 30)], "c": [(32, 30)]}
    rows = [
        dict(
            dataset="d",
            patient=patient,
            case=patient,
            slice=number,
            draw=0,
            variant=name,
            psnr=value,
        )
        for patient, pairs in slices.items()
        for number, pair in enumerate(pairs)
        for name, value in zip("xy", pair, strict=True)
    ]
    found = summarise(paired(pd.DataFrame(rows), "x", "y"))
    expected = ttest_rel([33, 31, 32], [30, 30, 30])
    assert found == pytest.approx((3, 2, *expected.confidence_interval(), expected.pvalue))


@pytest.mark.parametrize(
    "patients, lead, p, theirs, ours, verdict",
    [
        (7, 1.0, 0.01, 0.1, 0.0, "reproduced"),
        (7, 1.0, 0.01, 0.5, 0.0, "undecided"),
        (7, 1.0, 0.01, math.nan, 0.0, "undecided"),
        (7, 1.0, 0.2, 0.0, 0.0, "undecided"),
        (7, -1.0, 0.01, 0.5, 0.3, "not reproduced"),
        (7, 0.0, 0.01, 0.0, 0.3, "undecided"),
        (1, 9.0, math.nan, 0.0, 0.0, "undecided"),
    ],
)
def test_the_rule(patients, lead, p, theirs, ours, verdict):
    assert decide(Difference(patients, lead, p=p), theirs, ours)[0] == verdict


def test_the_verdicts_follow_the_scores(results):
    assert claims(results)[0][:2] == ("Gains over FBP", "reproduced")
    results.metrics.loc[results.metrics["variant"] == "fbp", "psnr"] += 30
    assert claims(results)[0][:2] == ("Gains over FBP", "not reproduced")


def test_one_patient_gets_no_statistics(results):
    results.metrics = results.metrics[results.metrics["patient"] == "PANCREAS_0001"]
    for table in verdicts(results), comparisons(results):
        assert not {"95% interval", "p (Holm)"} & set(table.cells)
    assert set(verdicts(results).cells["Verdict"]) == {"undecided"}


def test_a_skipped_method_keeps_its_row_and_its_reason(results):
    results.study["variants"]["bm3d"]["skipped"] = "it is not installed"
    results.metrics = results.metrics[results.metrics["variant"] != "bm3d"]
    table = headline(results)
    assert table.cells.set_index("Method").loc["BM3D †", "PSNR"] == "skipped"
    assert "BM3D skipped: it is not installed" in table.caption


def test_the_committed_tables_are_those_of_the_committed_scores(results):
    assert as_markdown(headline(results)) == (REFERENCE / "headline.md").read_text("utf-8")
    assert as_markdown(verdicts(results)) == (REFERENCE / "claims.md").read_text("utf-8")
    assert json.loads((REFERENCE / "study.json").read_bytes())["study"] == "sample"


def test_comparing_lists_what_moved_and_what_is_missing(results, tmp_path):
    fresh = results.metrics.iloc[1:].copy()
    fresh.loc[5, "psnr"] += 0.4
    fresh.loc[6, "psnr"] += 0.2
    fresh.to_csv(tmp_path / "fresh.csv", index=False)
    found = differences(tmp_path / "fresh.csv", REFERENCE / "metrics.csv", 0.3)
    assert sorted(found["problem"]) == ["differs", "not run"]


def test_a_users_label_stays_text():
    table = Table("50% of a_b", pd.DataFrame({"Method": [r"A|B \input{x} & <b>*c*"]}))
    assert r"A$|$B \textbackslash{}input\{x\} \& " in as_latex(table, "a")
    assert r"\caption{50\% of a\_b}" in as_latex(table, "a")
    assert r"A\|B \\input{x} & \<b>\*c\*" in as_markdown(table)
