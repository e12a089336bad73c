"""Tables that take a result apart: by a baseline's domain, by the two effects of truncation, by
whether a patient is starved of photons, and by data set."""

import numpy as np
import pandas as pd

from frequencyct.evaluation.statistics import paired, summarise
from frequencyct.study.report.cells import (
    conditions,
    difference_cells,
    footnotes,
    method_cells,
    patient_mean,
    rows_of,
    tested_cells,
)
from frequencyct.study.report.claims import ANY_PATCHES, NO_CLAMP, changed
from frequencyct.study.report.paired_tables import adjustment, leads, rivals
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import RULE, outcome
from frequencyct.study.report.table import Table, higher, number, text_table
from frequencyct.study.stages.prepare import THICKEST_SHARE

STARVED_PHOTONS = 100
"""A patient is photon-starved if the thickest rays expect fewer photons than this."""


def domains(results: Results) -> Table:
    """Tabulate the paper's baselines on images, where its authors probably ran them."""
    metrics, lead, table = results.at_main_dose(), leads(results), []
    for name, variant in rivals(results).items():
        if variant["role"] == "baseline" and variant["domain"] == "image":
            psnr = number(patient_mean(rows_of(metrics, name), "psnr"))
            cells = tested_cells(lead[name], "FrequencyCT's lead")
            table.append(
                method_cells(variant) | {"PSNR": psnr, **cells, "Outcome": outcome(lead[name])}
            )
    caption = "The paper's baselines on images, where its authors probably ran them. "
    return text_table(caption + RULE + adjustment(results) + conditions(results), table, "Method")


def truncation(results: Results) -> Table:
    """Tabulate FrequencyCT with and without truncation, for both ways of choosing patches."""
    metrics, table = results.at_main_dose(), []
    for patches, changes in {"On thin rays": {}, "Anywhere in the object": ANY_PATCHES}.items():
        given, without = changed(results, changes), changed(results, changes | NO_CLAMP)
        if given and without:
            means = {
                column: number(patient_mean(rows_of(metrics, name), "psnr"))
                for column, name in {"Truncated": given, "Not truncated": without}.items()
            }
            gain = difference_cells(summarise(paired(metrics, given, without)), "Truncation adds")
            table.append({"Patches": patches, **means, **gain})
    caption = "FrequencyCT's PSNR, by its truncation and its choice of training patches. "
    return text_table(caption + conditions(results), table, "Patches")


def starved_patients(results: Results) -> list[str]:
    """Return the main data set's photon-starved patients. No method's result has a say in this."""
    study = results.study
    thickness = results.at_main_dose().groupby("patient")["thickest_rays"].mean()
    photons = study["main_dose"] * study["protocol"]["full_dose_photons"] * np.exp(-thickness)
    return list(photons.index[photons < STARVED_PHOTONS])


def starvation(results: Results) -> Table:
    """Tabulate the subject's leads on the photon-starved patients, and on the others."""
    metrics, starved, table = results.at_main_dose(), starved_patients(results), []
    strong = {name: v for name, v in rivals(results).items() if not v.get("weaker")}
    for group, wanted in {"Photon-starved": True, "Others": False}.items():
        rows = metrics[metrics["patient"].isin(starved) == wanted]
        for name, variant in strong.items():
            if (lead := summarise(paired(rows, results.subject, name))).patients:
                cells = difference_cells(lead, f"{results.label(results.subject)}'s lead")
                table.append(
                    {"Group": group, **method_cells(variant), "Patients": lead.patients} | cells
                )
    caption = (
        f"Leads in PSNR by group. A patient is photon-starved if {THICKEST_SHARE:.0%} of the rays "
        f"expect fewer than {STARVED_PHOTONS} photons at the main dose. The intervals are not "
        "adjusted, and decide no claim. "
    )
    return text_table(caption + conditions(results), table, "Group", "Method")._replace(grouped=1)


def _psnr_by_data_set(results: Results) -> pd.DataFrame:
    """Return each stronger row's mean PSNR at the main dose, with a column for each data set."""
    names = [name for name, v in results.variants().items() if not v.get("weaker")]
    means = {}
    for dataset in results.metrics["dataset"].unique():
        rows = results.at_main_dose(dataset)
        means[dataset] = [patient_mean(rows_of(rows, name), "psnr") for name in names]
    return pd.DataFrame(means, names).dropna(how="all").dropna(axis="columns", how="all")


def rank_agreement(results: Results) -> dict[str, float]:
    """Return Spearman's correlation of each other data set's order of methods with the main one's.

    Plain FBP is left out, since it is last everywhere.
    """
    means, main = _psnr_by_data_set(results).drop("fbp", errors="ignore"), results.study["main"]
    if main not in means:
        return {}
    return means.corr("spearman", min_periods=4)[main].drop(main).dropna().round(2).to_dict()


def ranking(results: Results) -> Table:
    """Tabulate the methods' PSNR on every data set that has a reference."""
    means, variants = _psnr_by_data_set(results), results.variants()
    table = [
        {"Method": method_cells(variants[str(name)])["Method"], **row.map(number).add_prefix("On ")}
        for name, row in means.iterrows()
    ]
    agreement = ", ".join(f"{r:.2f} on {name}" for name, r in rank_agreement(results).items())
    caption = (
        "PSNR in dB on each data set that has a reference. Simulated noise is at the main dose."
    )
    if agreement:
        caption += (
            f" Without FBP, the order of the methods has a rank correlation with that on "
            f"{results.study['main']} of {agreement}."
        )
    merits = {f"On {dataset}": higher for dataset in means}
    return text_table(caption + footnotes(results), table, "Method")._replace(merits=merits)
