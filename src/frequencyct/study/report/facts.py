"""The numbers that the paper's sentences are made from, so that none can contradict the study."""

import math
from typing import Any

import pandas as pd

from frequencyct.evaluation.statistics import paired
from frequencyct.study.report.claims import (
    ALPHA,
    LEAST_CORRELATION,
    MARGIN_DB,
    SLOPE_TOLERANCE,
    claims,
)
from frequencyct.study.report.extension import extension_facts
from frequencyct.study.report.paired_tables import leads
from frequencyct.study.report.results import Results


def _leads(results: Results, metrics: pd.DataFrame, kind: str) -> dict[str, dict[str, Any]]:
    """Return each variant's mean PSNR minus FrequencyCT's, with the best variant first."""
    variants = {
        k: v
        for k, v in results.variants(kind).items()
        if kind == "method" or v["row"] == "frequencyct"
    }
    leads = {name: paired(metrics, name, "frequencyct").mean() for name in variants}
    known = sorted((name for name in leads if math.isfinite(leads[name])), key=leads.__getitem__)
    return {
        name: {
            "label": variants[name]["label"],
            "role": variants[name]["role"],
            "lead": round(leads[name], 2),
        }
        for name in reversed(known)
    }


def subject_facts(results: Results) -> dict[str, Any]:
    """Sort the subject's rivals by whether the adjusted test finds it ahead of them, or behind."""
    groups: dict[str, list[dict[str, str]]] = {"ahead": [], "behind": [], "unclear": []}
    metrics = results.at_main_dose()
    own = metrics[metrics["variant"] == results.subject].groupby("patient")["psnr"].mean()
    for name, lead in leads(results).items():
        if lead.patients:
            side = "unclear" if not lead.p < ALPHA else "ahead" if lead.mean > 0 else "behind"
            groups[side].append({"label": results.label(name), "lead": f"{lead.mean:+.2f}"})
    return {
        "patients": metrics["patient"].nunique(),
        "psnr": f"{own.mean():.2f}" if own.notna().any() else None,
        "window": next(iter(metrics["window"].dropna()), None),
        "alpha": ALPHA,
        **groups,
    }


def facts(results: Results) -> dict[str, Any]:
    metrics = results.at_main_dose()
    own = metrics[metrics["variant"] == "frequencyct"].groupby("patient")["psnr"].mean()
    by_slice = results.metrics.set_index(["dataset", "case", "slice", "dose", "draw"])
    ours, plain = (by_slice[by_slice["variant"] == name]["psnr"] for name in ("frequencyct", "fbp"))
    gains = (ours - plain).dropna()
    return {
        "patients": len(own),
        "psnr": round(own.mean(), 2) if own.notna().any() else None,
        "window": next(iter(metrics["window"].dropna()), None),
        "scans": len(gains),
        "scans_gaining": int((gains > 0).sum()),
        "methods": _leads(results, metrics, "method"),
        "ablations": _leads(results, metrics, "ablation"),
        "elsewhere": {
            dataset: _leads(results, results.at_main_dose(dataset), "method")
            for dataset in results.metrics["dataset"].unique()
            if dataset != results.study["main"]
        },
        "extension": extension_facts(results),
        "claims": [claim._asdict() | {"difference": None} for claim in claims(results)],
        "rule": {
            "margin": MARGIN_DB,
            "alpha": ALPHA,
            "slope": SLOPE_TOLERANCE,
            "correlation": LEAST_CORRELATION,
        },
    }
