"""The comparison of our own method with the others, which is kept apart from the replication."""

from typing import Any

import pandas as pd

from frequencyct.evaluation.statistics import paired, summarise
from frequencyct.study.report.cells import conditions, difference_cells
from frequencyct.study.report.results import Results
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
        for place, (name, lead) in enumerate(_leads(results, metrics).items()):
            if place < _STRONGEST or name == "frequencyct":
                table.append(
                    {
                        "Dose": "" if pd.isna(dose) else f"{100 * dose:g}%",
                        "Against": results.label(name),
                        **difference_cells(summarise(lead), "Lead in PSNR"),
                        "Least": f"{lead.min():+.2f}",
                        "Lead in SSIM": f"{paired(metrics, own, name, 'ssim').mean():+.3f}",
                    }
                )
    caption = (
        "Our extension's paired lead over FrequencyCT and the three strongest methods that ran at "
        "each dose, and its least lead on any patient. The main comparison: "
    )
    return text_table(caption + conditions(results), table, "Dose", "Against")


def extension_facts(results: Results) -> dict[str, Any] | None:
    metrics, own = results.at_main_dose(), ours(results)
    if not (leads := _leads(results, metrics)):
        return None
    rival = next(iter(leads))
    return {
        "row": own,
        "psnr": round(
            metrics[metrics["variant"] == own].groupby("patient")["psnr"].mean().mean(), 2
        ),
        "rival": results.label(rival),
        "lead": round(leads[rival].mean(), 2),
        "least": round(min(lead.min() for lead in leads.values()), 2),
    }
