"""The tables of paired differences between methods, with their intervals and tests."""

import math
from typing import Any

from frequencyct.evaluation.statistics import Difference, adjusted, paired, summarise
from frequencyct.study.report.cells import (
    ADJUSTED,
    conditions,
    difference_cells,
    footnotes,
    method_cells,
    patient_mean,
    rows_of,
    tested_cells,
)
from frequencyct.study.report.claims import claimed_leads, claims
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import RULE, outcome
from frequencyct.study.report.table import Table, number, text_table


def rivals(results: Results) -> dict[str, dict[str, Any]]:
    """Return the methods that the subject is tested against."""
    every = results.variants().items()
    return {k: v for k, v in every if k != results.subject and not v["skipped"]}


def leads(results: Results, value: str = "psnr") -> dict[str, Difference]:
    """Return the subject's lead over each rival, adjusted for the tests against the others.

    A rival that one of the paper's claims is about keeps that claim's adjustment, so that no two
    tables disagree.
    """
    decided = claimed_leads(results) if results.replicates and value == "psnr" else []
    known = {claim.rival: claim.difference for claim in decided}
    metrics, rest = results.at_main_dose(), [name for name in rivals(results) if name not in known]
    tests = adjusted([paired(metrics, results.subject, name, value) for name in rest])
    further = dict(zip(rest, tests, strict=True))
    return {name: known.get(name) or further[name] for name in rivals(results)}


def adjustment(results: Results) -> str:
    """Say what `leads` adjusts for, in a caption."""
    apart = "the paper's claims and, apart from those, over all other rivals"
    return ADJUSTED.format(apart if results.replicates else "the rivals")


def more_steps_add(results: Results, name: str) -> float:
    """Return what longer training changes in a method's PSNR, or NaN if that was not tried.

    At the `converged` budget, it is the next rung of the method's ladder. Otherwise it is the best
    of the study's longer fits, which may be a loss.
    """
    variant = results.study["variants"][name]
    if ladder := dict(variant.get("ladder", ())):
        own = variant["multiple"]
        above = [psnr for factor, psnr in sorted(ladder.items()) if factor > own]
        return above[0] - ladder[own] if above and own in ladder else math.nan
    longer = [key for key, v in results.variants("longer").items() if v["row"] == name]
    gains = (paired(results.at_main_dose(), key, name).mean() for key in longer)
    return max(gains, default=math.nan)


def _lead_cells(
    results: Results, rival: str, lead: Difference, value: str, form: str
) -> dict[str, str]:
    """Return the cells of a lead, with its interval both before and after the adjustment."""
    name = f"{results.label(results.subject)}'s lead"
    alone = summarise(paired(results.at_main_dose(), results.subject, rival, value))
    return difference_cells(alone, name, form) | tested_cells(lead, name, form)


def comparisons(results: Results) -> Table:
    metrics, table, variants = results.at_main_dose(), [], rivals(results)
    for name, lead in leads(results).items():
        row = method_cells(variants[name]) | {"Patients": lead.patients}
        row |= _lead_cells(results, name, lead, "psnr", "+.2f")
        gains = {"Over FBP": "fbp", "Over untrained": f"{name}.x0"}
        row |= {"Outcome": outcome(lead)}
        row |= {k: number(paired(metrics, name, v).mean(), "+.2f") for k, v in gains.items()}
        table.append(row | {"Longer training adds": number(more_steps_add(results, name), "+.2f")})
    caption = "Paired differences in PSNR, on the slices that both methods have. "
    caption += RULE + adjustment(results)
    return text_table(caption + conditions(results) + footnotes(results), table)


def similarity(results: Results) -> Table:
    table, variants = [], rivals(results)
    for name, lead in leads(results, "ssim").items():
        cells = _lead_cells(results, name, lead, "ssim", "+.4f")
        table.append(method_cells(variants[name]) | {"Patients": lead.patients} | cells)
    caption = "Paired differences in SSIM, on the slices that both methods have. "
    caption += ADJUSTED.format("the rivals")
    return text_table(caption + conditions(results) + footnotes(results), table)


def verdicts(results: Results) -> Table:
    table = []
    for claim in claims(results):
        cells = tested_cells(claim.difference, "Lead") if claim.difference else {}
        table.append({"Claim": claim.claim, **cells, "Verdict": claim.verdict, "Why": claim.reason})
    caption = "The claims under our interpretation. " + RULE + ADJUSTED.format("the claims")
    return text_table(caption + conditions(results), table)


def ablations(results: Results, extension: bool = False) -> Table:
    """Tabulate the ablations of the replication, or all of those of any other study.

    If `extension` is true, tabulate those of our extension instead, with its untrained control.
    """
    metrics, table = results.at_main_dose(), []
    untrained = {k: v | {"label": "No training"} for k, v in results.variants("zero-step").items()}
    for name, variant in (results.variants("ablation") | (untrained if extension else {})).items():
        if results.replicates and (variant["role"] == "extension") != extension:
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
