"""Listing a study's downloads, estimating their size, and trying the optional ones."""

from collections.abc import Mapping
from pathlib import Path
from shutil import disk_usage

from frequencyct.scan import InputError
from frequencyct.study.datasets.base import Case, Dataset, Site
from frequencyct.study.datasets.public import Public, Size, cache

Datasets = Mapping[str, Dataset]


def planned(datasets: Datasets, site: Site) -> dict[Path, tuple[Public, Case]]:
    """Map each download receipt that the study needs to its data set and case."""
    return {
        receipt: (dataset, case)
        for dataset in datasets.values()
        if isinstance(dataset, Public) and not dataset.missing(site)
        for case in dataset.cases(site)
        if (receipt := dataset.receipt(case, site)) in dataset.inputs(case, site)
    }


def try_missing(datasets: Datasets, site: Site) -> str:
    """Try to download the data sets that the study can do without, and report the outcome."""
    lines = []
    for name, dataset in datasets.items():
        if isinstance(dataset, Public) and dataset.missing(site):
            try:
                for case in dataset.cases(site):
                    dataset.download(case, site)
            except InputError as error:
                lines.append(f"{name} is still missing; the study goes on without it.\n{error}")
            else:
                lines.append(f"{name} is downloaded, and now part of the study.")
    return "\n".join([*lines, f"The study's downloads are in {cache(site)}"])


def size_report(datasets: Datasets, site: Site) -> str:
    """Return a table of download and storage sizes, estimated offline from the pinned cases."""
    from tabulate import tabulate

    rows, notes = [], []
    totals = [0, 0, 0]
    for name, dataset in datasets.items():
        if not isinstance(dataset, Public):
            continue
        cases = dataset.cases(site)
        size = dataset.size(cases, site)
        cached = sum(dataset.receipt(case, site).exists() for case in cases)
        rows.append([name, len(cases), cached, *(part / 1e9 for part in size)])
        totals = [total + part for total, part in zip(totals, size, strict=True)]
        if reason := dataset.missing(site):
            notes.append(f"{name}: {reason}")
    counts = [sum(row[column] for row in rows) for column in (1, 2)]  # type: ignore[misc]
    rows.append(["all", *counts, *(total / 1e9 for total in totals)])
    headers = ["data set", "cases", "cached", *(f"{field} GB" for field in Size._fields)]
    folder = cache(site).absolute()
    free = disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    return "\n".join(
        [
            tabulate(rows, headers, floatfmt=".2f"),
            "",
            f"Estimates for an empty cache. {folder} has {free / 1e9:.0f} GB free.",
            "Each simulated dose and draw takes about as much again as `prepared`, under results/.",
            *notes,
        ]
    )
