import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp, ttest_rel

from frequencyct.evaluation.statistics import adjusted, paired, summarise
from frequencyct.study.report.breakdowns import (
    rank_agreement,
    starvation,
    starved_patients,
    truncation,
)
from frequencyct.study.report.claims import claims
from frequencyct.study.report.compare import differences
from frequencyct.study.report.extension import extension
from frequencyct.study.report.facts import facts
from frequencyct.study.report.hypotheses import judged
from frequencyct.study.report.paired_tables import comparisons, more_steps_add, verdicts
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import outcome, verdict
from frequencyct.study.report.table import Table
from frequencyct.study.report.table_files import as_latex, as_markdown
from frequencyct.study.report.tables import headline

REFERENCE = Path(__file__).parents[2] / "results/reference"


@pytest.fixture
def results(tmp_path):
    return Results(shutil.copytree(REFERENCE, tmp_path / "copy"))


def made_up(mean, deviation, patients=40):
    """Leads with exactly this mean and standard deviation."""
    values = pd.Series(np.random.default_rng(0).normal(size=patients))
    return mean + deviation * (values - values.mean()) / values.std()


def test_the_adjustment_is_bonferronis_over_the_tests_that_can_be_made():
    leads = made_up(0.3, 0.6)
    plain = ttest_1samp(leads, 0)
    found, *_ = adjusted([leads, made_up(1, 1), made_up(2, 1), leads[:1], leads[:0]])
    assert found[2:] == pytest.approx((*plain.confidence_interval(1 - 0.05 / 3), 3 * plain.pvalue))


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
    "mean, deviation, patients, expected, claim",
    [
        (1.0, 0.8, 40, "better", "reproduced"),
        (0.2, 0.1, 40, "better (small)", "reproduced"),
        (-1.0, 0.8, 40, "worse", "not reproduced"),
        (-0.2, 0.1, 40, "worse (small)", "not reproduced"),
        (0.1, 0.5, 40, "equivalent", "not reproduced"),
        (0.0, 0.0, 40, "equivalent", "not reproduced"),
        (0.3, 0.8, 40, "undecided", "undecided"),  # Alone, its interval would exclude zero.
        (0.0, 2.0, 40, "undecided", "undecided"),
        (9.0, 1.0, 1, "undecided", "undecided"),
    ],
)
def test_the_rule_gives_each_outcome(mean, deviation, patients, expected, claim):
    lead, *_ = adjusted([made_up(mean, deviation)[:patients], *[made_up(0, 1)] * 11])
    assert (outcome(lead), verdict(lead)) == (expected, claim)
    assert (lead.p < 0.05) == expected.startswith(("better", "worse"))


@pytest.mark.parametrize("patients", [7, 40])
def test_at_most_one_study_in_twenty_finds_any_lead_where_there_is_none(patients):
    # Thirteen methods are equally good, and the first is tested against the other twelve.
    scores = np.random.default_rng(1).normal(size=(1000, 13, patients))
    studies = (adjusted([*map(pd.Series, study[0] - study[1:])]) for study in scores)
    wrong = [any(outcome(lead).startswith(("better", "worse")) for lead in s) for s in studies]
    assert 0.02 < np.mean(wrong) <= 0.05


def test_a_reduced_set_up_refutes_no_related_system():
    behind, level, ahead = (summarise(made_up(mean, 0.2)) for mean in (-1, -0.2, 1))
    assert judged(behind, reduced=False) == "not reproduced"
    assert judged(behind, reduced=True) == "no gain in our reduced set-up"
    assert judged(ahead, reduced=True) == judged(level, True, comparable=True) == "reproduced"
    assert judged(behind, True, comparable=True) == "behind in our reduced set-up"
    assert judged(summarise(made_up(-0.5, 0.2)), True, comparable=True) == "undecided"


def test_two_tables_give_a_comparison_the_same_interval_and_p(results):
    columns = ["Adjusted interval", "Adjusted p"]
    claim = verdicts(results).cells.set_index("Claim").loc["Leads ZS-N2N", columns]
    assert claim.equals(comparisons(results).cells.set_index("Method").loc["ZS-N2N", columns])


def test_a_baselines_weaker_row_decides_no_claim(results):
    variants = results.study["variants"]
    variants["bm3d"]["weaker"], variants["bm3d-sinogram"]["weaker"] = False, True
    rivals = [claim.rival for claim in claims(results)]
    assert len(rivals) == 13 and "bm3d" in rivals and "bm3d-sinogram" not in rivals


def test_truncation_is_judged_with_the_same_patches_on_both_sides(results):
    own = results.metrics[results.metrics["variant"] == "frequencyct"]
    variants = {k: v for k, v in results.study["variants"].items() if v["kind"] != "ablation"}
    cells = {"a": ({"clamp": None}, 0), "b": ({"thin_rays": None}, 1)}
    cells["c"] = {"clamp": None, "thin_rays": None}, 6
    for name, (changes, loss) in cells.items():
        variants[name] = variants["frequencyct"] | {"kind": "ablation", "changes": changes}
        results.metrics = pd.concat(
            [results.metrics, own.assign(variant=name, psnr=own["psnr"] - loss)]
        )
    results.study["variants"] = variants
    (claim,) = (claim for claim in claims(results) if claim.claim == "Truncation is needed")
    assert claim.difference.mean == pytest.approx(5)
    assert list(truncation(results).cells["Truncation adds"]) == ["+0.00", "+5.00"]


@pytest.mark.parametrize(
    "slopes, expected",
    [((1.0, 1.1), "reproduced"), ((0.5, 1.4), "not reproduced"), ((1.0, 0.5), "undecided")],
)
def test_the_variance_law_must_hold_in_every_measured_scan(results, slopes, expected):
    p = np.linspace(0, 2, 9)
    scans = (
        pd.DataFrame(dict(case=str(n), line_integral=p, variance=1e-4 * np.exp(slope * p)))
        for n, slope in enumerate(slopes)
    )
    measured = pd.concat(scans).assign(dataset="bird", noise="measured")
    results.variance = pd.concat([results.variance.query("noise != 'measured'"), measured])
    assert claims(results)[-1].verdict == expected


def test_starved_patients_are_reported_apart(results):
    thick = results.metrics["patient"].isin(["ABD_LYMPH_001", "TCGA-17-Z021"])
    results.metrics["thickest_rays"] = np.log(1e5 / np.where(thick, 99, 101))
    assert starved_patients(results) == ["ABD_LYMPH_001", "TCGA-17-Z021"]
    assert list(starvation(results).cells.query("Method == 'FBP'")["Patients"]) == ["2", "38"]


@pytest.mark.parametrize("sign", [1, -1])
def test_another_data_set_may_confirm_or_reverse_the_ranking(results, sign):
    main = results.at_main_dose()
    other = main.assign(dataset="other", psnr=70 + sign * main["psnr"])
    results.metrics = pd.concat([main, other])
    assert rank_agreement(results) == {"other": sign}


def test_the_papers_sentences_quote_the_tables_leads(results):
    known, table = facts(results), comparisons(results).cells
    table.index = table["Method"].str.removesuffix(" †")
    assert len(known["rivals"]) == len(table)
    for rival in known["rivals"].values():
        row = table.loc[rival["label"]]
        assert float(row["FrequencyCT's lead"]) == rival["lead"]
        assert row["Adjusted interval"] == rival["interval"]
        assert row["Outcome"].startswith(rival["outcome"])
    best, row = known["extension"]["rivals"][0], extension(results).cells.query("Dose == '10%'")
    assert [best["label"], best["interval"]] == [*row.iloc[0][["Against", "Adjusted interval"]]]


def test_what_more_steps_add_may_be_a_loss(results):
    variants, own = results.study["variants"], results.metrics.query("variant == 'zs-n2n-image'")
    variants["longer"] = variants["zs-n2n-image"] | {"kind": "longer"}
    results.metrics = pd.concat([own, own.assign(variant="longer", psnr=own["psnr"] - 2)])
    assert more_steps_add(results, "zs-n2n-image") == pytest.approx(-2)
    results.study["variants"]["zs-n2n"] |= {"multiple": 2, "ladder": [[1, 30], [2, 31], [4, 30.75]]}
    assert more_steps_add(results, "zs-n2n") == -0.25


def test_the_verdicts_follow_the_scores(results):
    assert claims(results)[0][:2] == ("Gains over FBP", "reproduced")
    results.metrics.loc[results.metrics["variant"] == "fbp", "psnr"] += 30
    assert claims(results)[0][:2] == ("Gains over FBP", "not reproduced")


def test_one_patient_gets_no_statistics(results):
    results.metrics = results.metrics[results.metrics["patient"] == "ABD_LYMPH_001"]
    for table in verdicts(results), comparisons(results):
        assert not {"Adjusted interval", "Adjusted p"} & set(table.cells)
    assert set(verdicts(results).cells["Verdict"]) == {"undecided"}


def test_a_skipped_method_keeps_its_row_and_its_reason(results):
    results.study["variants"]["bm3d"]["skipped"] = "it is not installed"
    results.metrics = results.metrics[results.metrics["variant"] != "bm3d"]
    table = headline(results)
    assert table.cells.set_index("Method").loc["BM3D (image) †", "PSNR"] == "skipped"
    assert "BM3D (image) skipped: it is not installed" in table.caption


def test_the_committed_tables_are_those_of_the_committed_scores(results):
    assert as_markdown(headline(results)) == (REFERENCE / "headline.md").read_text("utf-8")
    assert as_markdown(verdicts(results)) == (REFERENCE / "claims.md").read_text("utf-8")
    assert json.loads((REFERENCE / "study.json").read_bytes())["study"] == "cohort"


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
