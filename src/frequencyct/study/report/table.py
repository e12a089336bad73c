"""A table of results, as text, with what its formats need to know of its numbers."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")

Merit = Callable[[float], float]
"""A function of a number that is greatest for the best one."""


def higher(value: float) -> float:
    return value


def nearer_zero(value: float) -> float:
    return -abs(value)


class Table(NamedTuple):
    caption: str
    cells: pd.DataFrame
    spread: pd.DataFrame | None = None
    """For some columns, the standard deviation over patients of each cell's first number."""
    merits: Mapping[str, Merit] = {}
    """The columns in which some number is the best."""
    grouped: int = 0
    """How many of the first columns name a group of rows, and only within one are rows ranked."""

    def with_spread(self) -> pd.DataFrame:
        """Return the cells, with ± and the spread after the numbers that have one."""
        cells = self.cells.copy()
        for column, spreads in () if self.spread is None else self.spread.items():
            cells[column] = [
                NUMBER.sub(rf"\g<0> ± {spread}", cell, 1) if spread else cell
                for cell, spread in zip(cells[column], spreads, strict=True)
            ]
        return cells

    def heading(self, row: int) -> dict[str, str]:
        """Return the cells that name a row's group."""
        return self.cells.iloc[row, : self.grouped].to_dict()

    def best(self) -> dict[tuple[int, str], list[int]]:
        """Return which of a cell's numbers are the best, by its row and column. Ties all are."""
        found: dict[tuple[int, str], list[int]] = {}
        for _, group in self.cells.groupby(lambda row: str(self.heading(row)), sort=False):
            for column in filter(group.__contains__, self.merits):
                places = [dict(enumerate(NUMBER.findall(cell))) for cell in group[column]]
                numbers = pd.DataFrame(places, group.index)
                merits = numbers.astype(float).map(self.merits[column])
                leading = (merits == merits.max()) & (merits.nunique() > 1)
                for (row, place), leads in leading.stack().items():
                    if leads:
                        found.setdefault((row, column), []).append(place)
        return found


def text_table(caption: str, rows: list[dict[str, Any]], *columns: str) -> Table:
    cells = pd.DataFrame(rows, columns=list(columns) if not rows else None, dtype=object)
    return Table(caption, cells.fillna("").astype(str))


def number(value: float, form: str = ".2f") -> str:
    return "" if math.isnan(value) else format(value, form)
