"""Paired comparisons, with the patient as the unit of analysis."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp
from statsmodels.stats.multitest import multipletests

_SCAN = ["dataset", "patient", "case", "slice", "draw"]


class Difference(NamedTuple):
    """A mean difference with its 95% t-interval and two-sided p-value.

    The interval and the p-value are NaN if there are fewer than two patients.
    """

    patients: int
    mean: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


def paired(metrics: pd.DataFrame, first: str, second: str, value: str = "psnr") -> pd.Series:
    """Return each patient's mean of `first` minus `second`, over the slices that both have."""
    a, b = (metrics[metrics["variant"] == name].set_index(_SCAN)[value] for name in (first, second))
    return (a - b).dropna().groupby("patient").mean()


def summarise(differences: pd.Series, null: float = 0.0) -> Difference:
    if len(differences) < 2:
        return Difference(len(differences), differences.mean())
    test = ttest_1samp(differences, null)
    low, high = test.confidence_interval()
    return Difference(len(differences), differences.mean(), low, high, test.pvalue)


def holm(p_values: list[float]) -> np.ndarray:
    """Apply Holm's correction, ignoring the NaN p-values of tests that could not be made."""
    adjusted = np.array(p_values, float)
    if (made := np.isfinite(adjusted)).any():
        adjusted[made] = multipletests(adjusted[made], method="holm")[1]
    return adjusted


def patient_means(metrics: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """Return each patient's means in each group, so that having more slices adds no weight."""
    return metrics.groupby([*by, "patient"], sort=False, dropna=False)[values].mean().reset_index()
