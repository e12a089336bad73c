"""Choosing each method's settings from its trials on the `tune` patients."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from frequencyct.evaluation.statistics import patient_means
from frequencyct.io.atomic import atomic
from frequencyct.scan import InputError
from frequencyct.study.report.results import read_scores

_HEADER = "# Chosen by the `tune` target, on tune patients only. METHOD: DOSE: settings.\n"


def choose(
    scores: Sequence[Path], trials: Mapping[str, Mapping[str, Any]], table: Path, tuned: Path
) -> None:
    """Write every trial's mean PSNR, and the best trial's settings for each method and dose."""
    if not scores:
        raise InputError("tuning needs a main data set with a `tune` split")
    rows = pd.concat(map(read_scores, scores)).fillna({"dose": 1.0})
    if rows["psnr"].isna().any():
        raise InputError("tuning needs tune patients that have a reference")
    keys = ["method", "dose", "variant"]
    means = (
        patient_means(rows, keys, ["psnr"]).groupby(keys, sort=False)["psnr"].mean().reset_index()
    )
    best = means.groupby(keys[:2], sort=False)["psnr"].idxmax()
    means["settings"] = [json.dumps(trials[variant]) for variant in means["variant"]]
    means["chosen"] = means.index.isin(best)
    chosen: dict[str, dict[float, Any]] = {}
    for row in means.loc[best].itertuples():
        chosen.setdefault(row.method, {})[float(row.dose)] = dict(trials[row.variant])
    with atomic(table) as scratch:
        means.round(3).to_csv(scratch, index=False)
    with atomic(tuned) as scratch:
        scratch.write_text(
            _HEADER + yaml.safe_dump(chosen, default_flow_style=None, sort_keys=False)
        )
