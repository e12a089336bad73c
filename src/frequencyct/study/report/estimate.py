"""Estimating a study's run time from the times that another study measured."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from frequencyct.study.plan import Plan
from frequencyct.study.report.results import Results
from frequencyct.study.report.table import Table


def _work(settings: Mapping[str, Any], whole: int) -> float:
    """Return a number that is roughly proportional to the arithmetic in one fit.

    `whole` is the side of the image or sinogram in pixels, which limits the size of a patch.
    """
    if "steps" not in settings:
        return settings.get("iterations", 1)
    pixels = settings["batch"] * min(settings["patch"], whole) ** 2
    return settings["steps"] * pixels * settings.get("channels", 1) ** 2


def estimate(plan: Plan, measured: Results) -> Table:
    """Tabulate each method's measured time, scaled to this study's work and summed over jobs."""
    protocol = plan.study.protocol
    sides = {"sinogram": round((protocol.views * protocol.channels) ** 0.5), "image": 512}
    costs = (
        measured.costs.query("kind == 'method'")
        .groupby("variant")[["seconds", "training_s"]]
        .median()
    )
    slices: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    fits: dict[str, set[tuple[str | None, ...]]] = {}
    for comparison in plan.scored():
        dataset, _, name = comparison
        if not (variant := plan.variants.get(name)):
            continue
        spec, cases = variant.spec, plan.comparisons[comparison]
        count = sum(
            plan.study.datasets[dataset].scored_slices(plan.cases[dataset][case]) for case in cases
        )
        groups = {
            (*comparison, group)
            for case in cases
            if (group := plan.model_group(dataset, case, name))
        }
        slices[spec] += count
        fits.setdefault(spec, set()).update(groups)
        if spec in costs.index:
            then = measured.study["variants"][spec]
            side = sides[then["domain"]]
            factor = _work(variant.settings(plan.study.main_dose), side) / _work(
                then["settings"], side
            )
            each, shared = costs.loc[spec]
            seconds[spec] += len(groups) * shared * factor + count * each * (
                1 if groups else factor
            )
    rows = [
        [
            spec,
            str(count),
            str(len(fits[spec])),
            f"{seconds[spec] / 3600:,.2f}" if spec in costs.index else "unmeasured",
        ]
        for spec, count in slices.items()
    ]
    rows.append(["All measured", "", "", f"{seconds.total() / 3600:,.2f}"])
    devices = ", ".join(measured.costs["device"].dropna().unique())
    caption = (
        f"An estimate for the {plan.study.study} study, from the {measured.study['study']} "
        f"study's times on {devices}, scaled by steps × pixels a batch × channels². Hours are of "
        "one such job slot."
    )
    return Table(caption, pd.DataFrame(rows, columns=["Method", "Slices", "Shared fits", "Hours"]))
