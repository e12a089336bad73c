"""Saving a table as CSV, Markdown and LaTeX, and as JSON for the paper."""

import json
import re
from pathlib import Path

from frequencyct.io.atomic import atomic
from frequencyct.study.report.latex import as_latex
from frequencyct.study.report.table import Table


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|]|<(?=[A-Za-z/!])|(?<=\])\()", r"\\\1", text)


def as_markdown(table: Table) -> str:
    cells = table.with_spread().map(_markdown).rename(columns=_markdown)
    return (
        f"{cells.to_markdown(index=False, disable_numparse=True)}\n\n{_markdown(table.caption)}\n"
    )


def save_table(table: Table, stem: str) -> None:
    """Write all four formats. In the CSV, each spread has a column of its own, at the end."""
    shown, plain = table.with_spread(), table.cells
    if table.spread is not None:
        plain = plain.join(table.spread.add_suffix(" SD"))
    parts = {"caption": table.caption, "header": list(shown), "rows": shown.to_numpy().tolist()}
    best = [[int(row), column] for (row, column), places in table.best().items() if 0 in places]
    texts = {
        "csv": plain.to_csv(index=False, lineterminator="\n"),
        "md": as_markdown(table),
        "tex": as_latex(table, Path(stem).name),
        "json": json.dumps(parts | {"best": best}),
    }
    for suffix, text in texts.items():
        with atomic(Path(f"{stem}.{suffix}")) as scratch:
            scratch.write_text(text, encoding="utf-8")
