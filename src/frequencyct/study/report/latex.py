"""A table as LaTeX that a journal can take as it is. It needs only the booktabs package."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import groupby, zip_longest

from frequencyct.study.report.table import NUMBER, Table

_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "*": "{*}",
    "†": r"\dag{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "−": "$-$",
    "′": "$'$",
    "µ": r"$\mu$",
}
_GREEK = re.compile("[α-ξπρσ-ω]")
_NUMERIC = re.compile(rf"(?:{NUMBER.pattern}|[][,/±<>% ])+")
_PROSE = 45  # A column with a longer cell than this is broken into lines.
_SIZES = {72: r"\small", 88: r"\footnotesize"}
"""The most characters in a row that fit the text of a plain article, at each size."""


def escape(text: str) -> str:
    text = re.sub(r"(?<![\w-])-(?=\d)", "−", text).translate(str.maketrans(_SYMBOLS))
    return _GREEK.sub(
        lambda m: f"$\\{unicodedata.name(m[0]).split()[-1].lower().replace('mda', 'mbda')}$", text
    )


def _aligned(cells: Sequence[str], bold: Sequence[Collection[int]]) -> list[str]:
    """Pad the numbers of a right-aligned column, so that their decimal points line up."""
    found = [NUMBER.findall(cell) if _NUMERIC.fullmatch(cell) else [] for cell in cells]
    places = [[x for x in place if x] for place in zip_longest(*(x[::-1] for x in found))]
    results = []
    for cell, numbers, best in zip(cells, found, bold, strict=True):
        text, *between = map(escape, NUMBER.split(cell) if numbers else [cell])
        for index, (value, after) in enumerate(zip(numbers, between, strict=True)):
            text += _padded(value, places[len(numbers) - 1 - index], index in best) + after
        results.append(text)
    return results


def _padded(value: str, others: Sequence[str], bold: bool) -> str:
    def widths(text: str) -> tuple[int, int, int, int]:
        whole, point, decimals = text.lstrip("+-").partition(".")
        return text[0] in "+-", len(whole), len(point), len(decimals)

    most = map(max, zip(*map(widths, others), strict=True))
    sign, whole, point, decimals = (a - b for a, b in zip(most, widths(value), strict=True))
    text = re.sub("^[-+]", r"$\g<0>$", value)
    before, after = "$-$" * sign + "0" * whole, "." * point + "0" * decimals
    pads = [rf"\phantom{{{pad}}}" if pad else "" for pad in (before, after)]
    return (rf"\textbf{{{text}}}" if bold else text).join(pads)


def _header(name: str, width: int, side: str) -> str:
    """Break a name in two where it is far wider than its column."""
    spaces = [match.start() for match in re.finditer(" ", name)]
    if len(name) <= width + 3 or not spaces:
        return escape(name)
    cut = min(spaces, key=lambda at: abs(2 * at - len(name)))
    lines = rf"{escape(name[:cut])}\\{escape(name[cut + 1 :])}"
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"


def as_latex(table: Table, label: str) -> str:
    """Return a table with its best numbers in bold. A constant column goes into the caption."""
    cells, best, caption = table.with_spread(), table.best(), table.caption
    first = cells.columns[table.grouped]
    constant = [
        name
        for name in cells.columns.drop(first)
        if cells[name].nunique() == 1 and (len(cells) > 1 or not cells[name].iloc[0])
    ]
    if stated := [f"{name}: {cells[name].iloc[0]}" for name in constant if cells[name].iloc[0]]:
        caption += f" In every row, {'; '.join(stated)}."
    caption += " The best value of a column is in bold." * bool(best)
    names = [name for name in cells.columns[table.grouped :] if name not in constant]
    widths = {name: max(map(len, cells[name]), default=0) for name in names}
    prose = [name for name in names if widths[name] > _PROSE]
    kinds, header, columns = [], [], []
    for name in names:
        numeric = name != first and cells[name].map(_NUMERIC.fullmatch).any()
        wrapped = rf"p{{{0.56 / max(len(prose), 1):.2f}\linewidth}}"
        kinds.append(wrapped if name in prose else "r" if numeric else "l")
        header.append(_header(name, widths[name], "r" if numeric else "l"))
        spread = [" ± " in cell for cell in cells[name]]
        bold = [
            [place + (place > 0 and spread[row]) for place in best.get((row, name), ())]
            for row in range(len(cells))
        ]
        columns.append(_aligned([*cells[name]], bold) if numeric else [*map(escape, cells[name])])
    body = []
    for heading, rows in groupby(range(len(cells)), table.heading):
        body.append(r"\midrule")
        if words := [f"{key}: {value}" for key, value in heading.items() if key not in constant]:
            title = escape("; ".join(words))
            body.append(rf"\multicolumn{{{len(names)}}}{{@{{}}l}}{{\itshape {title}}} \\")
        body += [" & ".join(column[row] for column in columns) + r" \\" for row in rows]
    characters = sum(max(widths[name], len(name) // 2) + 2 for name in names)
    return "\n".join(
        [
            r"% This needs \usepackage{booktabs}. With graphicx too, it shrinks if it is too wide.",
            r"\begin{table*}" if characters > 50 else r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{tab:{label}}}",
            r"\smallskip",
            next((size for most, size in _SIZES.items() if characters <= most), r"\scriptsize"),
            r"\setlength{\tabcolsep}{4pt}",
            r"\renewcommand{\bfdefault}{b}% Bold digits then are as wide as the others.",
            r"\setbox0=\hbox{%",
            rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}",
            r"\toprule",
            " & ".join(header) + r" \\",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
            r"  \setbox0=\hbox{\resizebox{\linewidth}{!}{\usebox0}}",
            r"\fi\fi",
            r"\usebox0",
            r"\end{table*}" if characters > 50 else r"\end{table}",
            "",
        ]
    )
