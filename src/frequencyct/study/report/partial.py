"""A table of an unfinished study, which shows what is missing instead of averaging it away."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from frequencyct.study.plan import Plan
from frequencyct.study.report.table import Table, number
from frequencyct.study.stages.measure import score_case


def existing_rows(plan: Plan) -> Iterator[dict[str, Any]]:
    """Yield the scores of every image on disk, and a row marked `missing` for every other case."""
    for comparison in plan.scored():
        dataset, acquisition, variant = comparison
        for labels in plan.labels(comparison):
            case = labels["case"]
            image = plan.image(dataset, case, acquisition, variant)
            reference = plan.case_file(dataset, case, "reference.h5")
            if image.exists() and reference.exists():
                rows = score_case(image, reference, labels, plan.regions(dataset, case))
                yield from (row | {"status": "done"} for row in rows)
            else:
                yield labels | {"status": "missing"}


def summary(rows: list[dict[str, Any]]) -> Table:
    """Tabulate the rows by data set, dose and variant, with means only where no case is missing."""
    frame = pd.DataFrame(rows).reindex(columns=[*rows[0].keys() | {"psnr", "ssim", "window"}])
    table = []
    for (dataset, dose, variant), group in frame.groupby(
        ["dataset", "dose", "variant"], sort=False, dropna=False
    ):
        missing = group.loc[group["status"] == "missing", "case"].unique()
        means = group.groupby("patient")[["psnr", "ssim"]].mean().mean()
        psnr, ssim = (math.nan, math.nan) if len(missing) else means
        cases = group["case"].nunique()
        table.append(
            {
                "Data set": dataset,
                "Noise": group["noise"].iloc[0],
                "Dose": number(float(dose or math.nan), "g"),
                "Variant": variant,
                "Budget": group["budget"].iloc[0],
                "Cases done": f"{cases - len(missing)} of {cases}",
                "PSNR": number(psnr),
                "SSIM": number(ssim, ".3f"),
                "Window": next(iter(group["window"].dropna()), ""),
                "Missing": ", ".join(missing),
            }
        )
    caption = (
        "The images on disk now, whether or not they are up to date. An incomplete row has no mean."
    )
    return Table(caption, pd.DataFrame(table))
