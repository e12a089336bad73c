"""Verdicts on the related systems' own claims, by the same test and margin as FrequencyCT's."""

from collections.abc import Iterator

import pandas as pd

from frequencyct.evaluation.statistics import holm, paired, summarise
from frequencyct.study.report.cells import conditions, difference_cells, p_cell
from frequencyct.study.report.claims import ALPHA, MARGIN_DB, decide
from frequencyct.study.report.results import Results, read_scores
from frequencyct.study.report.table import Table, text_table


def _differences(results: Results) -> Iterator[tuple[str, str, str, pd.Series]]:
    """Yield each claim's system, wording, unit (such as patients) and paired differences."""
    for claim in results.study["hypotheses"]:
        leads = paired(results.at_main_dose(), claim["first"], claim["second"])
        kept = leads[leads.index.isin(claim["patients"] or leads.index)]
        yield claim["system"], claim["claim"], "patients", kept
    if results.study["experiments"]:
        rows = read_scores(results.folder / "experiments.csv")
        for (system, claim, unit), group in rows.groupby(["system", "claim", "unit"], sort=False):
            yield system, claim, unit, group["difference_db"]


def hypotheses(results: Results) -> Table:
    found = list(_differences(results))
    raw = [summarise(values, MARGIN_DB) for *_, values in found]
    table = []
    for (system, claim, unit, _), lead, p in zip(found, raw, holm([d.p for d in raw]), strict=True):
        cells = {"n": f"{lead.patients} {unit}", **difference_cells(lead, "Lead (dB)"), **p_cell(p)}
        table.append(
            {
                "System": system,
                "Claim": claim,
                **cells,
                "Verdict": decide(lead._replace(p=p), 0, 0)[0],
            }
        )
    caption = (
        f"The related systems' own claims, from the {results.study['study']} study, at its size "
        f"and under our interpretations. A lead must differ from {MARGIN_DB} dB at the "
        f"{ALPHA:.0%} level. "
    )
    return text_table(caption + conditions(results), table, "System", "Claim")
