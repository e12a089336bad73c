"""The tables of paired differences between methods, with their intervals and tests."""

from typing import Any

from frequencyct.evaluation.statistics import Difference, holm, paired, summarise
from frequencyct.study.config import REPLICATED
from frequencyct.study.report.cells import (
    conditions,
    difference_cells,
    footnotes,
    method_cells,
    p_cell,
    patient_mean,
    rows_of,
)
from frequencyct.study.report.claims import ALPHA, MARGIN_DB, claims, headroom
from frequencyct.study.report.results import Results
from frequencyct.study.report.table import Table, number, text_table


def rivals(results: Results) -> dict[str, dict[str, Any]]:
    """Return the methods that the subject is tested against."""
    every = results.variants().items()
    return {k: v for k, v in every if k != results.subject and not v["skipped"]}


def leads(results: Results, value: str = "psnr") -> dict[str, Difference]:
    """Return the subject's lead over each rival, with p-values that Holm's method has adjusted."""
    metrics, names = results.at_main_dose(), list(rivals(results))
    raw = [summarise(paired(metrics, results.subject, name, value)) for name in names]
    adjusted = holm([lead.p for lead in raw])
    return {k: lead._replace(p=p) for k, lead, p in zip(names, raw, adjusted, strict=True)}


def comparisons(results: Results) -> Table:
    metrics, table, variants = results.at_main_dose(), [], rivals(results)
    for name, lead in leads(results).items():
        variant = variants[name]
        row = (
            method_cells(variant)
            | {"Patients": lead.patients}
            | difference_cells(lead, f"{results.label(results.subject)}'s lead")
            | p_cell(lead.p)
        )
        gains = {"Over FBP": "fbp", "Over untrained": f"{name}.x0"}
        row |= {k: number(paired(metrics, name, v).mean(), "+.2f") for k, v in gains.items()}
        if variant["learned"] and variant["budget"] == "quick":
            row["Longer training adds"] = number(headroom(results, name), "+.2f")
        table.append(row)
    caption = "Paired differences in PSNR, on the slices that both methods have. "
    return text_table(caption + conditions(results) + footnotes(results), table)


def similarity(results: Results) -> Table:
    table, variants = [], rivals(results)
    for name, lead in leads(results, "ssim").items():
        cells = difference_cells(lead, f"{results.label(results.subject)}'s lead", "+.4f")
        table.append(
            method_cells(variants[name]) | {"Patients": lead.patients} | cells | p_cell(lead.p)
        )
    caption = "Paired differences in SSIM, on the slices that both methods have. "
    return text_table(caption + conditions(results) + footnotes(results), table)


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
    """Tabulate the ablations of the replication, or all of those of any other study.

    If `extension` is true, tabulate those of our extension instead, with its untrained control.
    """
    metrics, table = results.at_main_dose(), []
    untrained = {k: v | {"label": "No training"} for k, v in results.variants("zero-step").items()}
    for name, variant in (results.variants("ablation") | (untrained if extension else {})).items():
        if results.subject == REPLICATED and (variant["role"] == "extension") != extension:
            continue
        change = summarise(paired(metrics, name, variant["row"]))
        row = {
            "Method": results.label(variant["row"]),
            "Change": variant["label"],
            "Budget": variant["budget"],
        }
        table.append(
            row
            | {"PSNR": number(patient_mean(rows_of(metrics, name), "psnr"))}
            | difference_cells(change, "Difference")
        )
    caption = f"One change at a time{' to our extension' * extension}, and its effect on PSNR. "
    return text_table(caption + conditions(results), table, "Method", "Change")
