"""The verdict on each of the paper's claims."""

import math
from typing import Any, NamedTuple

from frequencyct.evaluation.statistics import Difference, adjusted, paired
from frequencyct.evaluation.variance_law import fit_law
from frequencyct.study.config import REPLICATED
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import Verdict, outcome, verdict

SLOPE_TOLERANCE, LEAST_CORRELATION = 0.15, 0.95

NO_CLAMP, ANY_PATCHES = {"clamp": None}, {"thin_rays": None}
_NEEDS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    # Choosing patches on thin rays is our own addition, and can stand in for the truncation. So
    # the paper's claim is tested without it.
    "Truncation is needed": (ANY_PATCHES, ANY_PATCHES | NO_CLAMP),
    "The mask bank is needed": ({}, {"input_bank": "noise"}),
    "The noise bank is needed": ({}, {"target_bank": "mask"}),
}
"""For each claim about a part of FrequencyCT, the changes of settings with it and without it."""


class Claim(NamedTuple):
    claim: str
    verdict: Verdict
    reason: str
    difference: Difference | None = None
    """The lead in PSNR, adjusted for the number of claims that could be tested."""
    rival: str | None = None
    """The variant that FrequencyCT is claimed to lead."""


def changed(results: Results, changes: dict[str, Any]) -> str:
    """Return the name of FrequencyCT's variant with just these changes, or "" if none ran."""
    ablations = results.variants("ablation").items()
    found = (k for k, v in ablations if (v["row"], v["changes"]) == (REPLICATED, changes))
    return next(found, "") if changes else REPLICATED


def _variance_claim(results: Results) -> Claim:
    name, table = "Variance grows as exp(p)", results.variance
    measured = table[table["noise"] == "measured"]
    scans = (measured if len(measured) else table[table["noise"] == "simulated"]).groupby(
        ["dataset", "case"]
    )
    fits = [fit for fit in (fit_law(rows) for _, rows in scans) if math.isfinite(fit[0])]
    if not fits:
        return Claim(name, "undecided", "no measured projections with enough counts")
    slopes, _, correlations = zip(*fits, strict=True)
    span = " to ".join(dict.fromkeys(f"{slope:.2f}" for slope in (min(slopes), max(slopes))))
    figures = f"slope {span}, lowest r {min(correlations):.3f}"
    if measured.empty:
        return Claim(name, "undecided", f"{figures}, which only checks our simulator")
    holds = {abs(slope - 1) <= SLOPE_TOLERANCE and r >= LEAST_CORRELATION for slope, _, r in fits}
    reason = f"{figures}, in {len(fits)} measured scan{'s' * (len(fits) > 1)}"
    if len(holds) > 1:
        return Claim(name, "undecided", f"{reason} that disagree")
    return Claim(name, "reproduced" if all(holds) else "not reproduced", reason)


def _reason(lead: Difference) -> str:
    if lead.patients < 2:
        return "one patient" if lead.patients else "not run"
    return outcome(lead).replace("undecided", "the interval is too wide")


def claimed_leads(results: Results) -> list[Claim]:
    """Return the verdict on each claim of a lead, on the main data set and at the main dose.

    A baseline that ran on both the image and the sinogram is represented by its stronger row.
    """
    pairs = {"Gains over FBP": (REPLICATED, "fbp")}
    for name, variant in results.variants().items():
        if variant["role"] == "baseline" and not variant.get("weaker"):
            pairs[f"Leads {variant['label']}"] = REPLICATED, name
    for claim, (given, without) in _NEEDS.items():
        pairs[claim] = changed(results, given), changed(results, without)
    metrics = results.at_main_dose()
    leads = adjusted([paired(metrics, *pair) for pair in pairs.values()])
    return [
        Claim(claim, verdict(lead), _reason(lead), lead, rival)
        for (claim, (_, rival)), lead in zip(pairs.items(), leads, strict=True)
    ]


def claims(results: Results) -> list[Claim]:
    return [*claimed_leads(results), _variance_claim(results)]
