"""The tables of a study, as text, each with the caption that says how to read it."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from frequencyct.evaluation.metrics import SOFT_WINDOW, window_name
from frequencyct.evaluation.statistics import Difference, holm, paired, summarise
from frequencyct.study.report.claims import ALPHA, MARGIN_DB, claims, headroom
from frequencyct.study.report.results import Results

NOISE = {"simulated": "simulated here", "supplied": "supplied", "measured": "measured"}
_FITTED = {
    "slice": "each slice",
    "scan": "the test scans",
    "dataset": "other patients",
    "supervised": "other patients' pairs",
}


class Table(NamedTuple):
    caption: str
    cells: pd.DataFrame


def text_table(caption: str, rows: list[dict[str, Any]], *columns: str) -> Table:
    cells = pd.DataFrame(rows, columns=list(columns) if not rows else None, dtype=object)
    return Table(caption, cells.fillna("").astype(str))


def number(value: float, form: str = ".2f") -> str:
    return "" if math.isnan(value) else format(value, form)


def _mean(rows: pd.DataFrame, value: str) -> float:
    return rows.groupby("patient")[value].mean().mean()


def _of(rows: pd.DataFrame, variant: str) -> pd.DataFrame:
    return rows[rows["variant"] == variant]


def difference_cells(difference: Difference, name: str) -> dict[str, str]:
    """Return the cells for a mean difference and, with more than one patient, its interval."""
    cells = {name: number(difference.mean, "+.2f")}
    if difference.patients > 1:
        cells["95% interval"] = f"[{difference.low:+.2f}, {difference.high:+.2f}]"
    return cells


def p_cell(value: float) -> dict[str, str]:
    if math.isnan(value):
        return {}
    return {"p (Holm)": "<0.001" if value < 0.001 else f"{value:.3f}"}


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


def _identity(variant: dict[str, Any]) -> dict[str, str]:
    """Return a variant's Method and Budget cells. A dagger marks a method given the noise model."""
    mark = " †" if variant.get("uses_noise_model") else ""
    return {"Method": variant["label"] + mark, "Budget": variant["budget"]}


def _absence(variant: dict[str, Any]) -> str:
    return "skipped" if variant["skipped"] else "not run"


def _notes(results: Results) -> str:
    skipped = [v for v in results.variants().values() if v["skipped"]]
    return " † Given the noise model." + "".join(
        f" {v['label']} skipped: {v['skipped']}." for v in skipped
    )


def headline(results: Results) -> Table:
    metrics, table = results.at_main_dose(), []
    columns = {
        "PSNR": "psnr",
        "SSIM": "ssim",
        "Soft PSNR": "psnr_soft",
        "RMSE": "rmse_hu",
        "Bias": "bias_hu",
        "SNR": "snr",
        "CNR": "cnr",
    }
    scored = metrics["psnr"].notna().any()
    shown = {
        k: v
        for k, v in columns.items()
        if metrics[v].notna().any() and (v in ("snr", "cnr")) != scored
    }
    for name, variant in results.variants().items():
        rows = _of(metrics, name)
        cells = {
            k: number(_mean(rows, v), ".3f" if v == "ssim" else ".2f") for k, v in shown.items()
        }
        if rows.empty:
            cells[next(iter(shown))] = _absence(variant)
        identity = {"Domain": variant.get("domain"), "Patients": rows["patient"].nunique()}
        table.append(_identity(variant) | identity | cells)
    soft = f" Soft PSNR is on {window_name(SOFT_WINDOW)}; RMSE and bias are in HU, in the body."
    return text_table(conditions(results) + soft * ("RMSE" in shown) + _notes(results), table)


def _score(rows: pd.DataFrame) -> str:
    if rows["psnr"].isna().all():
        return f"SNR {_mean(rows, 'snr'):.1f} / CNR {_mean(rows, 'cnr'):.1f}"
    return f"{_mean(rows, 'psnr'):.2f} / {_mean(rows, 'ssim'):.3f}"


def quality(results: Results) -> Table:
    table = []
    doses = sorted(results.metrics["dose"].dropna().unique(), reverse=True)
    for dataset, metrics in results.metrics.groupby("dataset", sort=False):
        window = next(iter(metrics["window"].dropna()), "no reference")
        where = {"Data set": dataset, "Noise": NOISE[metrics["noise"].iloc[0]], "Window": window}
        for name, variant in results.variants().items():
            rows = _of(metrics, name)
            if rows.empty and not variant["skipped"]:
                continue
            cells = {f"{100 * dose:g}% dose": "" for dose in doses}
            for dose, group in rows.groupby("dose", dropna=False):
                cells["Unknown dose" if math.isnan(dose) else f"{100 * dose:g}% dose"] = _score(
                    group
                )
            patients = rows["patient"].nunique() or _absence(variant)
            table.append(where | _identity(variant) | {"Patients": patients} | cells)
    missing = [
        f" {k} is missing: {v['missing']}"
        for k, v in results.study["datasets"].items()
        if v["missing"]
    ]
    caption = "PSNR (dB) / SSIM by data set and dose, as means over test patients."
    return text_table(caption + _notes(results) + "".join(missing), table)


def comparisons(results: Results) -> Table:
    metrics = results.at_main_dose()
    rivals = {
        k: v for k, v in results.variants().items() if k != "frequencyct" and not v["skipped"]
    }
    leads = [summarise(paired(metrics, "frequencyct", name)) for name in rivals]
    table = []
    for (name, variant), lead, p in zip(
        rivals.items(), leads, holm([d.p for d in leads]), strict=True
    ):
        row = (
            _identity(variant)
            | {"Patients": lead.patients}
            | difference_cells(lead, "FrequencyCT's lead")
            | p_cell(p)
        )
        gains = {"Over FBP": "fbp", "Over untrained": f"{name}.x0"}
        row |= {k: number(paired(metrics, name, v).mean(), "+.2f") for k, v in gains.items()}
        if variant["learned"] and variant["budget"] == "quick":
            row["Longer training adds"] = number(headroom(results, name), "+.2f")
        table.append(row)
    caption = "Paired differences in PSNR, on the slices that both methods have. "
    return text_table(caption + conditions(results) + _notes(results), table)


def verdicts(results: Results) -> Table:
    table = []
    for claim in claims(results):
        cells = (
            {}
            if claim.difference is None
            else difference_cells(claim.difference, "Lead") | p_cell(claim.difference.p)
        )
        table.append({"Claim": claim.claim, **cells, "Verdict": claim.verdict, "Why": claim.reason})
    caption = (
        f"The claims under our interpretation. A lead must differ from a margin of {MARGIN_DB} dB "
        f"at the {ALPHA:.0%} level to be decided. "
    )
    return text_table(caption + conditions(results), table)


def ablations(results: Results, extension: bool = False) -> Table:
    """Tabulate the ablations of the replication.

    If `extension` is true, tabulate those of our extension instead, with its untrained control.
    """
    metrics, table = results.at_main_dose(), []
    untrained = {k: v | {"label": "No training"} for k, v in results.variants("zero-step").items()}
    for name, variant in (results.variants("ablation") | (untrained if extension else {})).items():
        if (variant["role"] == "extension") != extension:
            continue
        change = summarise(paired(metrics, name, variant["row"]))
        row = {
            "Method": results.label(variant["row"]),
            "Change": variant["label"],
            "Budget": variant["budget"],
        }
        table.append(
            row
            | {"PSNR": number(_mean(_of(metrics, name), "psnr"))}
            | difference_cells(change, "Difference")
        )
    caption = f"One change at a time{' to our extension' * extension}, and its effect on PSNR. "
    return text_table(caption + conditions(results), table, "Method", "Change")


def cost(results: Results) -> Table:
    costs, table = results.costs[results.costs["dataset"] == results.study["main"]], []
    for name, variant in results.variants().items():
        rows = _of(costs, name).dropna(subset="seconds")
        if len(rows):
            cells = {
                "Device": ", ".join(rows["device"].unique()),
                "Seconds a slice": f"{rows['seconds'].median():.1f}",
                "Shared fit (s)": number(rows["training_s"].median() or math.nan, ".1f"),
                "Peak memory (MB)": f"{rows['peak_mb'].max():.0f}",
                "Parameters": f"{rows['parameters'].max():.0f}",
            }
            table.append(_identity(variant) | cells)
    caption = (
        "Median wall time inside the workflow's jobs, which share the machine; a shared fit is "
        "made once for a scan or a data set. Memory is the job's peak on the host, which the "
        "system never reports below that of the Snakemake process that started it. "
    )
    return text_table(caption + conditions(results), table)


def methods(results: Results) -> Table:
    table = []
    for variant in results.variants().values():
        row = {"Method": _identity(variant)["Method"], "Idea": variant["summary"]}
        if variant["role"] != "external":
            row["Fitted to"] = _FITTED[variant["regime"]] if variant["learned"] else ""
            without = "many" if variant["role"] == "extension" else "untuned"
            row["Trials"] = variant["trials"] or without
        table.append(row | {"Source": variant["citation"]})
    return text_table("The methods, and the tuning trials of each." + _notes(results), table)


def published(results: Results, values: Path) -> Table:
    theirs = pd.read_csv(values, dtype=str, comment="#").set_index("method")
    metrics, table = results.at_main_dose(), []
    for name, row in theirs.iterrows():
        ours = _of(metrics, str(name)).dropna(subset="psnr")
        score = (
            f"{_mean(ours, 'psnr'):.2f}/{100 * _mean(ours, 'ssim'):.2f}" if len(ours) else "not run"
        )
        table.append({**row, "Ours (other data, another protocol)": score})
    caption = (
        "PSNR/SSIM×100 from figure 7 of Wei et al., one slice a column, beside ours. Theirs are of "
        "other data under another protocol, whose window is unknown: compare orders, not values. "
        "Ours: "
    )
    return text_table(caption + conditions(results), table)
