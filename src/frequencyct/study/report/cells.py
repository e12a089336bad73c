"""The cells and the captions that several tables share."""

from typing import Any

import pandas as pd

from frequencyct.evaluation.statistics import Difference
from frequencyct.study.report.results import Results
from frequencyct.study.report.table import Table, number, text_table

NOISE = {"simulated": "simulated here", "supplied": "supplied", "measured": "measured"}
ADJUSTED = (
    "Each p is of a two-sided t-test against no difference, and it and the adjusted 95% interval "
    "follow Bonferroni's method over {}. "
)


def patient_mean(rows: pd.DataFrame, value: str) -> float:
    return rows.groupby("patient")[value].mean().mean()


def patient_deviation(rows: pd.DataFrame, value: str, form: str = ".2f") -> str:
    return number(rows.groupby("patient")[value].mean().std(), form)


def with_deviations(table: Table, rows: list[dict[str, str]]) -> Table:
    """Give a table these standard deviations, unless it has a single patient and so none."""
    spread = text_table("", rows).cells
    if not spread.to_numpy().any():
        return table
    note = " After ± is the standard deviation over patients."
    return table._replace(caption=table.caption + note, spread=spread.loc[:, spread.any()])


def rows_of(rows: pd.DataFrame, variant: str) -> pd.DataFrame:
    return rows[rows["variant"] == variant]


def interval(difference: Difference, form: str = "+.2f") -> str:
    return f"[{difference.low:{form}}, {difference.high:{form}}]"


def difference_cells(difference: Difference, name: str, form: str = "+.2f") -> dict[str, str]:
    """Return the cells for a mean difference and, with more than one patient, its interval."""
    cells = {name: number(difference.mean, form)}
    if difference.patients > 1:
        cells["95% interval"] = interval(difference, form)
    return cells


def tested_cells(lead: Difference, name: str, form: str = "+.2f") -> dict[str, str]:
    """Return the cells for a lead whose interval and p-value are adjusted for other tests."""
    cells = difference_cells(lead, name, form)
    if lead.patients > 1:
        cells["Adjusted interval"] = cells.pop("95% interval")
        cells["Adjusted p"] = "<0.001" if lead.p < 0.001 else f"{lead.p:.3f}"
    return cells


def conditions(results: Results) -> str:
    """Describe the data, noise, dose, window and budget of the main comparison, for a caption."""
    study, rows = results.study, results.at_main_dose()
    patients, windows = rows["patient"].nunique(), rows["window"].dropna().unique()
    noise = study["datasets"][study["main"]]["noise"]
    dose = f" at {100 * study['main_dose']:g}% dose" if noise == "simulated" else ""
    window = f"PSNR in dB, on {windows[0]}" if len(windows) else "no reference"
    return (
        f"Data set {study['main']}, {patients} test patient{'s' * (patients != 1)}; noise "
        f"{NOISE[noise]}{dose}; {window}; {study['budget']} budget."
    )


def method_cells(variant: dict[str, Any]) -> dict[str, str]:
    """Return a variant's Method and Budget cells. A dagger marks a method given the noise model."""
    mark = " †" if variant.get("uses_noise_model") else ""
    return {"Method": variant["label"] + mark, "Budget": variant["budget"]}


def without_domain(variant: dict[str, Any]) -> str:
    """Return the label that a baseline's two rows share, or any other row's whole label."""
    suffix = f" ({variant['domain']})" if variant["role"] == "baseline" else ""
    return variant["label"].removesuffix(suffix)


def absence(variant: dict[str, Any]) -> str:
    return "skipped" if variant["skipped"] else "not run"


def footnotes(results: Results) -> str:
    skipped = [v for v in results.variants().values() if v["skipped"]]
    marked = any(v.get("uses_noise_model") for v in results.variants().values())
    return " † Given the noise model." * marked + "".join(
        f" {v['label']} skipped: {v['skipped']}." for v in skipped
    )
