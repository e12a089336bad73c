"""The table of what became of each input of a batch."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from frequencyct.io.atomic import atomic
from frequencyct.study.batch.given import Input
from frequencyct.study.batch.results import Notes

COLUMNS = (
    *("name", "line", "outcome", "slices", "parts", "output", "reason", "repairs", "cautions"),
    *("noise_before", "noise_after", "shift", "unit", "structure", "flagged_slices"),
)
_SENTENCES = ("reason", "repairs", "cautions")

Outcome = Literal["denoised", "kept", "refused", "unfinished"]
Row = dict[str, Any]


def row_of(
    name: str, given: Input | None, outcome: Outcome, result: Notes, failure: Notes | None = None
) -> Row:
    """Describe a name's finished `result`, if it has one, and any `failure` to make a new one."""
    notes = result or failure or {}
    cautions = [given.caution if given else "", *notes.get("cautions", ())]
    reason = failure["problem"] if failure else None
    if outcome == "kept":
        reason = "its input is gone, or is no longer listed"
    if result and outcome != "denoised":
        cautions.insert(0, "its output is from an earlier run")
    return {
        "name": name,
        "line": given and given.line,
        "outcome": outcome,
        "slices": notes.get("slices"),
        "parts": notes.get("parts"),
        "output": f"denoised/{name}/{result['output']}" if result else None,
        "reason": reason,
        "cautions": "; ".join(dict.fromkeys(filter(None, cautions))),
        **result.get("evidence", {}),
    }


def _as_text(cell: str | None) -> str | None:
    """Put an apostrophe before a sentence that a spreadsheet would take for a formula."""
    return f"'{cell}" if cell and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_summary(path: Path, rows: Sequence[Row]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        table.writeheader()
        for row in rows:
            table.writerow(row | {column: _as_text(row.get(column)) for column in _SENTENCES})


def status_of(rows: Sequence[Row]) -> int:
    """Return the exit status: 1 if a job failed, or else 2 if an input was refused."""
    outcomes = {row["outcome"] for row in rows}
    if "unfinished" in outcomes:
        return 1
    return 2 if "refused" in outcomes else 0


def closing_lines(rows: Sequence[Row], passed_over: Counter[str]) -> list[str]:
    """Say what went wrong, what was passed over, and how many inputs are done."""
    lines = []
    for row in rows:
        if row["outcome"] in ("refused", "unfinished"):
            lines.append(f"{row['name']}: {row['outcome']}: {row['reason']}")
        elif row["outcome"] == "denoised" and row.get("flagged_slices"):
            count = row["flagged_slices"]
            lines.append(f"{row['name']}: structure was removed from {count} of its slices")
    lines += [f"Passed over: {count} × {kind}." for kind, count in passed_over.items()]
    counts = Counter(row["outcome"] for row in rows)
    if kept := counts.pop("kept", 0):
        lines.append(f"Kept: {kept} × the result of an input that is gone or no longer listed.")
    return [*lines, f"{counts['denoised']} of {counts.total()} inputs are denoised."]
