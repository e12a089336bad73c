"""The comparison of our own method with the others, which is kept apart from the replication."""

from itertools import islice
from typing import Any

import pandas as pd

from frequencyct.evaluation.statistics import adjusted, paired
from frequencyct.study.report.cells import ADJUSTED, conditions, patient_mean, rows_of, tested_cells
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import lead_facts, outcome
from frequencyct.study.report.table import Table, text_table

_STRONGEST = 3


def ours(results: Results) -> str | None:
    return next((k for k, v in results.variants().items() if v["role"] == "extension"), None)


def _leads(results: Results, metrics: pd.DataFrame) -> dict[str, pd.Series]:
    """Return our method's lead in PSNR per patient over each rival that ran, strongest first."""
    own = ours(results) or ""
    leads = {name: paired(metrics, own, name) for name in results.variants() if name != own}
    return dict(sorted(((k, v) for k, v in leads.items() if len(v)), key=lambda kv: kv[1].mean()))


def extension(results: Results) -> Table:
    table, own = [], ours(results) or ""
    main = results.metrics[results.metrics["dataset"] == results.study["main"]]
    for dose, metrics in main.groupby("dose", dropna=False, sort=False):
        leads = _leads(results, metrics)
        tests = adjusted([*leads.values()])
        for place, ((name, lead), test) in enumerate(zip(leads.items(), tests, strict=True)):
            if place < _STRONGEST or name == "frequencyct":
                table.append(
                    {
                        "Dose": "" if pd.isna(dose) else f"{100 * dose:g}%",
                        "Against": results.label(name),
                        **tested_cells(test, "Lead in PSNR"),
                        "Outcome": outcome(test),
                        "Least": f"{lead.min():+.2f}",
                        "Lead in SSIM": f"{paired(metrics, own, name, 'ssim').mean():+.3f}",
                    }
                )
    caption = (
        "Our extension's paired lead over the three strongest methods that ran at each dose, and "
        "over FrequencyCT if it is not among them, with the least lead on any patient. "
        + ADJUSTED.format("all the methods at a dose")
        + "The main comparison: "
    )
    return text_table(caption + conditions(results), table, "Dose", "Against")


def extension_facts(results: Results) -> dict[str, Any] | None:
    """Describe our method's lead over the best other method, and the best unsupervised one."""
    metrics, own = results.at_main_dose(), ours(results)
    if not (leads := _leads(results, metrics)):
        return None
    tests, variants = dict(zip(leads, adjusted([*leads.values()]), strict=True)), results.variants()
    unsupervised = next(name for name in leads if variants[name].get("regime") != "supervised")
    return {
        "row": own,
        "psnr": f"{patient_mean(rows_of(metrics, own or ''), 'psnr'):.2f}",
        "rivals": [
            lead_facts(tests[name]) | {"label": results.label(name)}
            for name in dict.fromkeys([next(iter(leads)), unsupervised])
        ],
        "least": round(min(lead.min() for lead in leads.values()), 2),
        "elsewhere": {
            dataset: {"label": results.label(name), "lead": round(lead.mean(), 2)}
            for dataset in results.other_datasets()
            for name, lead in islice(_leads(results, results.at_main_dose(dataset)).items(), 1)
        },
    }
