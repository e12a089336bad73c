"""The table of what became of each input of a batch."""

import csv
from collections.abc import Mapping
from pathlib import Path

from frequencyct.io.atomic import atomic
from frequencyct.study.batch.inputs import MARK, Input
from frequencyct.study.batch.jobs import OUTCOME, read_notes

COLUMNS = (
    *("name", "line", "outcome", "slices", "parts", "output", "reason", "repairs", "cautions"),
    *("noise_before", "noise_after", "shift", "unit", "structure", "flagged_slices"),
)


def _row(results: Path, name: str, given: Input) -> dict[str, object]:
    known, path = {"name": name, "line": given.line}, results / "denoised" / name / OUTCOME
    notes = read_notes(path) if path.exists() else {}
    if notes.get("stamp") != given.stamp():
        return known | {
            "outcome": "unfinished",
            "reason": f"a job failed or has not run; see logs/{name}",
        }
    return known | {
        "outcome": "refused" if notes["problem"] else "denoised",
        "slices": notes["slices"],
        "parts": notes["parts"],
        "output": notes.get("output") and f"denoised/{name}/{notes['output']}",
        "reason": notes["problem"],
        **notes.get("evidence", {}),
        "cautions": "; ".join(dict.fromkeys(notes["cautions"])),
    }


def claim(results: Path) -> None:
    """Mark the folder as a batch's own."""
    results.mkdir(parents=True, exist_ok=True)
    (results / MARK).touch()


def write_summary(results: Path, inputs: Mapping[str, Input]) -> str:
    """Write the table, and a link to each input under its name. Return a few lines about it."""
    rows = [_row(results, name, given) for name, given in inputs.items()]
    with (
        atomic(results / "summary.csv") as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
    (links := results / "inputs").mkdir(exist_ok=True)
    for link in filter(Path.is_symlink, list(links.iterdir())):
        link.unlink()
    for name, given in inputs.items():
        (links / name).symlink_to(given.row.path)
    others = [f"{row['name']}: {row['outcome']}: {row['reason']}" for row in rows if row["reason"]]
    done = f"{len(rows) - len(others)} of {len(rows)} inputs are denoised"
    others += [
        f"{row['name']}: structure was removed from {row['flagged_slices']} of its slices"
        for row in rows
        if row.get("flagged_slices")
    ]
    return "\n".join([*others, f"{done}."])
