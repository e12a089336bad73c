"""Which cases the figures show, and the files that each figure needs."""

from typing import Any

from frequencyct.study.plan import Comparison, Plan

_MOST_LAWS = 3
"""Figure 5 shows the variance law in at most this many scans, all of one data set."""


def _shown(plan: Plan, dataset: str) -> list[str]:
    """Return the test cases that have their own regions in the config, or else the first one."""
    cases = plan.split(dataset, "test")
    return [case for case in cases if f"{dataset}/{case}" in plan.study.regions] or cases[:1]


def first_cases(plan: Plan) -> list[tuple[str, str]]:
    """Return (data set, case) for the first case that the figures show from each data set."""
    return [(dataset, case) for dataset in plan.cases for case in _shown(plan, dataset)[:1]]


def law_cases(plan: Plan) -> list[tuple[str, str]]:
    """Return the cases that the variance law is tested on. The measured ones come first."""
    origins = {name: plan.study.datasets[name].noise_origin() for name in plan.cases}
    measured = [(d, c) for d in origins if origins[d] == "measured" for c in plan.split(d, "test")]
    return [*dict.fromkeys(measured + first_cases(plan))]


def _example(plan: Plan, dataset: str, case: str, rows: list[str]) -> dict[str, Any]:
    acquisition, study = plan.main_acquisition(dataset), plan.study
    ran = [
        row
        for row in rows
        if case in plan.comparisons.get(Comparison(dataset, acquisition, row), ())
    ]
    labels = {name: entry.label or name for name, entry in study.external.items()}
    return {
        "dataset": dataset,
        "case": case,
        "noise": study.datasets[dataset].noise_origin(),
        "dose": plan.dose(dataset, case, acquisition),
        "budget": study.budget,
        "files": {
            "scan": str(plan.scan(dataset, case, acquisition)),
            "prepared": str(plan.case_file(dataset, case, "prepared.h5")),
            "reference": str(plan.case_file(dataset, case, "reference.h5")),
        },
        "images": {row: str(plan.image(dataset, case, acquisition, row)) for row in ran},
        "labels": {row: labels.get(row) or plan.variants[row].label for row in ran},
        "regions": plan.regions(dataset, case),
        "figure": study.figure.model_dump(mode="json") if rows else {},
    }


def examples(plan: Plan, figure: str) -> list[dict[str, Any]]:
    """Return the arguments of `plots.example.Example` for each page of a figure."""
    study, datasets = plan.study, list(plan.cases)
    if figure == "figure6":
        datasets = [name for name in datasets if study.datasets[name].really_noisy()] or datasets
    if figure in ("figure6", "figure7", "comparison"):
        rows = [
            *(name for name, entry in study.methods.items() if not entry.weaker),
            *study.external,
        ]
        return [_example(plan, d, case, rows) for d in datasets for case in _shown(plan, d)]
    if figure == "figure5":
        tested = law_cases(plan)
        scans = [case for case in tested if case[0] == tested[0][0]][:_MOST_LAWS]
        return [_example(plan, *case, []) for case in [first_cases(plan)[0], *scans]]
    rows = ["fbp", "frequencyct"] if figure == "figure4" else []
    return [_example(plan, *first_cases(plan)[0], rows)]


def files_of(shown: list[dict[str, Any]]) -> list[str]:
    return [
        path
        for example in shown
        for path in [*example["files"].values(), *example["images"].values()]
    ]
