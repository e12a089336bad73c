"""Comparing a fresh run with the committed results."""

from pathlib import Path

import pandas as pd

from frequencyct.study.report.results import read_scores

_KEY = ["dataset", "case", "slice", "dose", "draw", "variant", "budget"]
SSIM_PER_DB = 1 / 30
"""The tolerance on SSIM, for each decibel of tolerance on PSNR."""


def differences(fresh: Path, reference: Path, tolerance_db: float) -> pd.DataFrame:
    """Return the rows that differ by more than the tolerance, and then the unmatched ones."""
    ours, theirs = (read_scores(path)[[*_KEY, "psnr", "ssim"]] for path in (fresh, reference))
    both = ours.merge(theirs, "outer", _KEY, suffixes=("", "_reference"), indicator="problem")
    limits = {"psnr": tolerance_db, "ssim": tolerance_db * SSIM_PER_DB}
    apart = pd.Series(False, both.index)
    for name, limit in limits.items():
        new, old = both[name], both[f"{name}_reference"]
        apart |= ((new - old).abs() > limit) | (new.isna() != old.isna())
    words = {"both": "differs", "left_only": "not in the reference", "right_only": "not run"}
    return (
        both[apart | (both["problem"] != "both")]
        .astype({"problem": str})
        .replace({"problem": words})
        .sort_values("problem", kind="stable")
    )
