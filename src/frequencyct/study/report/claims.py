"""The verdict on each of the paper's claims, by a rule that was fixed before any test result."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from frequencyct.evaluation.statistics import Difference, holm, paired, summarise
from frequencyct.evaluation.variance_law import fit_law
from frequencyct.study.report.results import Results

Verdict = Literal["reproduced", "not reproduced", "undecided"]

MARGIN_DB = 0.2
"""The margin that a difference in PSNR must exceed. A change of seed can cause about this much."""
ALPHA = 0.05
SLOPE_TOLERANCE, LEAST_CORRELATION = 0.15, 0.95

_NEEDS: dict[str, dict[str, Any]] = {
    "Truncation is needed": {"clamp": None},
    "The mask bank is needed": {"input_bank": "noise"},
    "The noise bank is needed": {"target_bank": "mask"},
}


class Claim(NamedTuple):
    claim: str
    verdict: Verdict
    reason: str
    difference: Difference | None = None
    """FrequencyCT's PSNR minus its rival's.

    Its p-value is for a test against the margin, after Holm's correction.
    """


def headroom(results: Results, name: str) -> float:
    """Return the most that longer training added to a method's PSNR, or NaN if that is unknown."""
    variant = results.study["variants"][name]
    if not variant["learned"] or variant["budget"] == "published":
        return 0.0
    longer = [key for key, v in results.variants("longer").items() if v["row"] == name]
    gains = [paired(results.at_main_dose(), key, name).mean() for key in longer]
    return float(np.max([0, *gains])) if gains else math.nan


def decide(
    difference: Difference, rival_headroom: float, own_headroom: float
) -> tuple[Verdict, str]:
    """Return the verdict on whether FrequencyCT leads by more than the margin, and the reason."""
    if difference.patients < 2:
        return "undecided", "one patient" if difference.patients else "not run"
    if not difference.p < ALPHA:
        return "undecided", "not distinguishable from the margin"
    if difference.mean > MARGIN_DB:
        if math.isnan(rival_headroom):
            return "undecided", "the baseline's convergence was not checked"
        if rival_headroom > MARGIN_DB:
            return "undecided", f"unconverged: training longer adds {rival_headroom:.2f} dB"
        return "reproduced", "above the margin"
    if own_headroom > MARGIN_DB and difference.mean + own_headroom > MARGIN_DB:
        return "undecided", f"training FrequencyCT longer adds {own_headroom:.2f} dB"
    return "not reproduced", "below the margin"


def _variance_claim(results: Results) -> Claim:
    table = results.variance
    measured = table[table["noise"] == "measured"]
    rows = measured if len(measured) else table
    slope, _, correlation = fit_law(rows[rows["dataset"] == rows["dataset"].max()])
    name, figures = "Variance grows as exp(p)", f"slope {slope:.2f}, r = {correlation:.3f}"
    if math.isnan(slope):
        return Claim(name, "undecided", "no raw data with enough counts")
    holds = abs(slope - 1) <= SLOPE_TOLERANCE and correlation >= LEAST_CORRELATION
    if len(measured):
        return Claim(name, "reproduced" if holds else "not reproduced", f"{figures}, measured")
    return Claim(name, "undecided", f"{figures}, which only checks our simulator")


def claims(results: Results) -> list[Claim]:
    """Return the verdict on each claim. Methods are compared on the main data set and dose."""
    rivals: list[tuple[str, str, float]] = [("Gains over FBP", "fbp", 0.0)]
    for name, variant in results.variants().items():
        if variant["role"] == "baseline":
            rivals.append((f"Leads {variant['label']}", name, headroom(results, name)))
    ablations = results.variants("ablation")
    for claim, change in _NEEDS.items():
        found = (
            k for k, v in ablations.items() if (v["row"], v["changes"]) == ("frequencyct", change)
        )
        rivals.append((claim, next(found, ""), 0.0))
    metrics, own = results.at_main_dose(), headroom(results, "frequencyct")
    raw = [summarise(paired(metrics, "frequencyct", name), MARGIN_DB) for _, name, _ in rivals]
    verdicts = []
    for (claim, name, room), difference, p in zip(
        rivals, raw, holm([d.p for d in raw]), strict=True
    ):
        corrected = difference._replace(p=p)
        # An ablation has FrequencyCT's own budget, so neither side has more to gain than the other.
        verdict, reason = decide(corrected, room, 0.0 if name in ablations else own)
        verdicts.append(Claim(claim, verdict, reason, corrected))
    return [*verdicts, _variance_claim(results)]
