"""The rule that turns a lead into an outcome. Every table of verdicts uses it."""

from typing import Any, Literal

from frequencyct.evaluation.statistics import Difference
from frequencyct.study.report.cells import interval

Outcome = Literal["better", "better (small)", "worse", "worse (small)", "equivalent", "undecided"]
Verdict = Literal["reproduced", "not reproduced", "undecided"]

MARGIN_DB = 0.5
"""The difference in PSNR below which two methods are the same for practical purposes."""

RULE = (
    "A lead is better or worse if its adjusted interval excludes zero, and small if it is under "
    f"{MARGIN_DB} dB. Otherwise it is equivalent if the interval lies within ±{MARGIN_DB} dB, and "
    "else undecided. "
)


def outcome(lead: Difference) -> Outcome:
    """Judge a lead by its adjusted interval."""
    small = abs(lead.mean) < MARGIN_DB
    if lead.low > 0:
        return "better (small)" if small else "better"
    if lead.high < 0:
        return "worse (small)" if small else "worse"
    return "equivalent" if lead.low > -MARGIN_DB and lead.high < MARGIN_DB else "undecided"


def verdict(lead: Difference) -> Verdict:
    """Judge the claim that a lead exists."""
    if outcome(lead) == "undecided":
        return "undecided"
    return "reproduced" if lead.low > 0 else "not reproduced"


def lead_facts(lead: Difference) -> dict[str, Any]:
    """Return a lead as the paper's sentences quote it, rounded as the tables are."""
    return {
        "lead": round(lead.mean, 2),
        "interval": interval(lead) if lead.patients > 1 else None,
        "outcome": outcome(lead).removesuffix(" (small)"),
    }
