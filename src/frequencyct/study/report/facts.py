"""The numbers that the paper's sentences are made from, so that none can contradict the study."""

import math
from typing import Any

import pandas as pd

from frequencyct.evaluation.statistics import ALPHA, Difference, paired
from frequencyct.study.report.breakdowns import STARVED_PHOTONS, rank_agreement, starved_patients
from frequencyct.study.report.cells import patient_mean, rows_of, without_domain
from frequencyct.study.report.claims import LEAST_CORRELATION, SLOPE_TOLERANCE, claims
from frequencyct.study.report.extension import extension_facts
from frequencyct.study.report.paired_tables import leads
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import MARGIN_DB, lead_facts
from frequencyct.study.stages.prepare import THICKEST_SHARE


def _leads(results: Results, metrics: pd.DataFrame, kind: str) -> dict[str, dict[str, Any]]:
    """Return each variant's mean PSNR minus FrequencyCT's, with the best variant first."""
    variants = {
        k: v
        for k, v in results.variants(kind).items()
        if (kind == "method" or v["row"] == "frequencyct") and not v.get("weaker")
    }
    leads = {name: paired(metrics, name, "frequencyct").mean() for name in variants}
    known = sorted((name for name in leads if math.isfinite(leads[name])), key=leads.__getitem__)
    return {
        name: {
            "label": variants[name]["label"],
            "role": variants[name]["role"],
            "changes": variants[name].get("changes"),
            "lead": round(leads[name], 2),
        }
        for name in reversed(known)
    }


def _overview(results: Results) -> dict[str, Any]:
    metrics = results.at_main_dose()
    psnr = patient_mean(rows_of(metrics, results.subject), "psnr")
    scored = results.metrics.drop_duplicates(["dataset", "case", "slice"])
    return {
        "patients": metrics["patient"].nunique(),
        "slices": scored["dataset"].value_counts().to_dict(),
        "psnr": None if math.isnan(psnr) else f"{psnr:.2f}",
        "window": next(iter(metrics["window"].dropna()), None),
        "rule": {
            "margin": MARGIN_DB,
            "alpha": ALPHA,
            "slope": SLOPE_TOLERANCE,
            "correlation": LEAST_CORRELATION,
            "starved_share": THICKEST_SHARE,
            "starved_photons": STARVED_PHOTONS,
        },
    }


def _rivals(results: Results) -> dict[str, dict[str, Any]]:
    """Return the subject's lead over each rival that ran, with the strongest rival first."""
    variants = results.variants()
    keys = ("label", "role", "domain", "weaker", "regime", "uses_noise_model")
    ran = {name: lead for name, lead in leads(results).items() if lead.patients}
    return {
        name: lead_facts(ran[name])
        | {key: variants[name].get(key) for key in keys}
        | {"name": without_domain(variants[name])}
        for name in sorted(ran, key=lambda name: ran[name].mean)
    }


def subject_facts(results: Results) -> dict[str, Any]:
    return _overview(results) | {"rivals": _rivals(results)}


def facts(results: Results) -> dict[str, Any]:
    metrics = results.at_main_dose()
    by_slice = results.metrics.set_index(["dataset", "case", "slice", "dose", "draw"])
    ours, plain = (by_slice[by_slice["variant"] == name]["psnr"] for name in ("frequencyct", "fbp"))
    gains = (ours - plain).dropna()
    costs = results.costs[results.costs["dataset"] == results.study["main"]]
    seconds = costs.groupby("variant")["seconds"].median().dropna()
    return subject_facts(results) | {
        "starved": len(starved_patients(results)),
        "scans": len(gains),
        "scans_gaining": int((gains > 0).sum()),
        "ablations": _leads(results, metrics, "ablation"),
        "elsewhere": {
            dataset: _leads(results, results.at_main_dose(dataset), "method")
            for dataset in results.other_datasets()
        },
        "agreement": rank_agreement(results),
        "seconds": seconds.map("{:.1f}".format).to_dict(),
        "extension": extension_facts(results),
        "claims": [
            claim._asdict() | {"difference": None} | _quoted(claim.difference)
            for claim in claims(results)
        ],
    }


def _quoted(lead: Difference | None) -> dict[str, Any]:
    return lead_facts(lead) if lead and lead.patients else {"lead": None}
