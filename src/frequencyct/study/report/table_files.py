"""Saving a table as CSV, Markdown and LaTeX, and as JSON for the paper."""

import json
import re
from pathlib import Path

from frequencyct.io.atomic import atomic
from frequencyct.study.report.tables import Table

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "†": r"\dag{}",
    "×": r"$\times$",
    "′": "$'$",
}


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|]|<(?=[A-Za-z/!])|(?<=\])\()", r"\\\1", text)


def as_markdown(table: Table) -> str:
    cells = table.cells.map(_markdown).rename(columns=_markdown)
    return (
        f"{cells.to_markdown(index=False, disable_numparse=True)}\n\n{_markdown(table.caption)}\n"
    )


def as_latex(table: Table) -> str:
    """Return a table as LaTeX, which needs the booktabs package."""

    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    cells = table.cells.map(escape).rename(columns=escape)
    return cells.style.hide().to_latex(caption=escape(table.caption), hrules=True)


def save_table(table: Table, stem: str) -> None:
    cells = table.cells
    parts = {"caption": table.caption, "header": list(cells), "rows": cells.to_numpy().tolist()}
    texts = {
        "csv": cells.to_csv(index=False, lineterminator="\n"),
        "md": as_markdown(table),
        "tex": as_latex(table),
        "json": json.dumps(parts),
    }
    for suffix, text in texts.items():
        with atomic(Path(f"{stem}.{suffix}")) as scratch:
            scratch.write_text(text, encoding="utf-8")
