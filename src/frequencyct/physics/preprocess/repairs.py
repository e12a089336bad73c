"""The count of what was wrong with a scan's frames, and was left out or filled in."""

from collections.abc import Iterable
from typing import NamedTuple


class Repairs(NamedTuple):
    views: int = 0
    """The blank or blocked views that were left out of every row."""
    flats: int = 0
    darks: int = 0
    rays: int = 0
    """The dead, stuck, missing or hidden rays that were filled in."""
    zingers: int = 0
    rows: int = 0
    """The rows that saw no beam, and give an empty image."""

    @staticmethod
    def total(rows: Iterable["Repairs"]) -> "Repairs":
        """Combine the repairs of a scan's rows. All rows share its frames, so those count once."""
        views, flats, darks, *pixels = zip(Repairs(), *rows, strict=True)
        return Repairs(*map(int, (max(views), max(flats), max(darks), *map(sum, pixels))))

    def __str__(self) -> str:
        phrases = (
            ("blank or blocked view", "left out"),
            ("bad flat", "left out"),
            ("bad dark", "left out"),
            ("dead, hidden or NaN pixel", "filled in"),
            ("zinger pixel", "filled in"),
            ("row", "without beam left empty"),
        )
        return ", ".join(
            f"{count} {thing}{'s' * (count > 1)} {fate}"
            for count, (thing, fate) in zip(self, phrases, strict=True)
            if count
        )
