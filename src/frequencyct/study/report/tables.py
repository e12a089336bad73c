"""The tables of each method's own scores, with the captions that say how to read them."""

import math
from pathlib import Path

import pandas as pd

from frequencyct.evaluation.change import STRUCTURE_LIMIT
from frequencyct.evaluation.metrics import SOFT_WINDOW, window_name
from frequencyct.study.report.cells import (
    NOISE,
    absence,
    conditions,
    footnotes,
    method_cells,
    patient_deviation,
    patient_mean,
    rows_of,
    with_deviations,
)
from frequencyct.study.report.paired_tables import more_steps_add
from frequencyct.study.report.results import Results
from frequencyct.study.report.table import Table, higher, nearer_zero, number, text_table

_FITTED = {
    "slice": "each slice",
    "scan": "the test scans",
    "dataset": "other patients",
    "supervised": "other patients' pairs",
}


def headline(results: Results) -> Table:
    metrics, table, spread = results.at_main_dose(), [], []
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
        rows = rows_of(metrics, name)
        forms = {k: ".3f" if v == "ssim" else ".2f" for k, v in shown.items()}
        cells = {k: number(patient_mean(rows, v), forms[k]) for k, v in shown.items()}
        spread.append({k: patient_deviation(rows, v, forms[k]) for k, v in shown.items()})
        if rows.empty:
            cells[next(iter(shown))] = absence(variant)
        identity = {"Domain": variant.get("domain"), "Patients": rows["patient"].nunique()}
        table.append(method_cells(variant) | identity | cells)
    soft = f" Soft PSNR is on {window_name(SOFT_WINDOW)}; RMSE and bias are in HU, in the body."
    caption = "The main comparison. " + conditions(results) + soft * ("RMSE" in shown)
    means = text_table(caption + footnotes(results), table)
    merits = {k: nearer_zero if k in ("RMSE", "Bias") else higher for k in shown}
    return with_deviations(means._replace(merits=merits), spread)


def _score(rows: pd.DataFrame) -> str:
    if rows["psnr"].isna().all():
        return f"SNR {patient_mean(rows, 'snr'):.1f} / CNR {patient_mean(rows, 'cnr'):.1f}"
    return f"{patient_mean(rows, 'psnr'):.2f} / {patient_mean(rows, 'ssim'):.3f}"


def quality(results: Results) -> Table:
    spread: list[dict[str, str]] = []
    table = []
    doses = sorted(results.metrics["dose"].dropna().unique(), reverse=True)
    for dataset, metrics in results.metrics.groupby("dataset", sort=False):
        window = next(iter(metrics["window"].dropna()), "no reference")
        where = {"Data set": dataset, "Noise": NOISE[metrics["noise"].iloc[0]], "Window": window}
        for name, variant in results.variants().items():
            rows = rows_of(metrics, name)
            if rows.empty and not variant["skipped"]:
                continue
            cells = {f"{100 * dose:g}% dose": "" for dose in doses}
            spread.append(deviations := {})
            for dose, group in rows.groupby("dose", dropna=False):
                column = "Unknown dose" if math.isnan(dose) else f"{100 * dose:g}% dose"
                cells[column], deviations[column] = _score(group), patient_deviation(group, "psnr")
            patients = rows["patient"].nunique() or absence(variant)
            table.append(where | method_cells(variant) | {"Patients": patients} | cells)
    missing = [
        f" {k} is missing: {v['missing']}"
        for k, v in results.study["datasets"].items()
        if v["missing"]
    ]
    caption = "PSNR (dB) / SSIM by data set and dose, as means over test patients."
    means = text_table(caption + footnotes(results) + "".join(missing), table)
    merits = {column: higher for column in means.cells if column.endswith(" dose")}
    return with_deviations(means._replace(merits=merits, grouped=3), spread)


def removed(results: Results) -> Table:
    metrics, table, spread = results.at_main_dose(), [], []
    metrics = metrics.assign(structure=100 * metrics["structure"])
    in_hu = any(window.endswith("HU") for window in metrics["window"].dropna())
    columns = {
        "Noise" + " (HU)" * in_hu: ("noise_sd", ".1f" if in_hu else ".3g"),
        "Structure (%)": ("structure", ".1f"),
    }
    for name, variant in results.variants().items():
        if len(rows := rows_of(metrics, name)):
            cells = {k: number(patient_mean(rows, v), form) for k, (v, form) in columns.items()}
            table.append(method_cells(variant) | cells)
            spread.append({k: patient_deviation(rows, *how) for k, how in columns.items()})
    caption = (
        "Two measures that need no reference. Noise is the standard deviation in the flattest "
        "patches. Structure is the share of what a method removed from the FBP that is more than "
        f"noise; over {STRUCTURE_LIMIT:.0%} points to lost edges. "
    )
    return with_deviations(
        text_table(caption + conditions(results) + footnotes(results), table), spread
    )


def cost(results: Results) -> Table:
    costs, table = results.costs[results.costs["dataset"] == results.study["main"]], []
    for name, variant in results.variants().items():
        rows = rows_of(costs, name).dropna(subset="seconds")
        if len(rows):
            cells = {
                "Device": ", ".join(rows["device"].unique()),
                "Seconds a slice": f"{rows['seconds'].median():.1f}",
                "Shared fit (s)": number(rows["training_s"].median() or math.nan, ".1f"),
                "Peak memory (MB)": f"{rows['peak_mb'].max():.0f}",
                "Parameters": f"{rows['parameters'].max():.0f}",
            }
            table.append(method_cells(variant) | cells)
    caption = (
        "Median time inside the workflow's jobs, less any wait for a core; a shared fit is "
        "made once for a scan or a data set. Memory is the job's peak on the host, which the "
        "system never reports below that of the Snakemake process that started it. "
    )
    return text_table(caption + conditions(results), table)


def methods(results: Results) -> Table:
    table = []
    for variant in results.variants().values():
        row = {"Method": method_cells(variant)["Method"], "Idea": variant["summary"]}
        if variant["role"] != "external":
            row["Fitted to"] = _FITTED[variant["regime"]] if variant["learned"] else ""
            without = "many" if variant["role"] == "extension" else "untuned"
            row["Trials"] = variant["trials"] or without
        table.append(row | {"Source": variant["citation"]})
    return text_table("The methods, and the tuning trials of each." + footnotes(results), table)


def steps(results: Results) -> Table:
    """Tabulate the length of each fit at the `converged` budget, and what a longer one adds."""
    table = [
        {
            "Method": variant["label"],
            "Steps": variant["settings"]["steps"],
            "Multiple of quick": f"{variant['multiple']:.3g}",
            "More steps add (dB)": number(more_steps_add(results, name), "+.2f") or "not tried",
        }
        for name, variant in results.variants().items()
        if "multiple" in variant
    ]
    caption = "The converged budget, and what the next longer fit adds on the tuning patients."
    return text_table(caption, table, "Method")


def published(results: Results, values: Path) -> Table:
    theirs = pd.read_csv(values, dtype=str, comment="#").set_index("method")
    metrics, table = results.at_main_dose(), []
    variants = results.variants().items()
    stronger = {
        v.get("method"): k for k, v in variants if v["role"] == "baseline" and not v.get("weaker")
    }
    for name, row in theirs.iterrows():
        ours = rows_of(metrics, stronger.get(name, str(name))).dropna(subset="psnr")
        score = (
            f"{patient_mean(ours, 'psnr'):.2f}/{100 * patient_mean(ours, 'ssim'):.2f}"
            if len(ours)
            else "not run"
        )
        table.append({**row, "Ours (other data, another protocol)": score})
    caption = (
        "PSNR/SSIM×100 from figure 7 of Wei et al., one slice a column, beside ours. Theirs are of "
        "other data under another protocol, whose window is unknown: compare orders, not values. "
        "Ours: "
    )
    return text_table(caption + conditions(results), table)
