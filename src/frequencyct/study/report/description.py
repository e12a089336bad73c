"""The contents of study.json: what the tables and the paper say of a study besides its scores."""

from collections.abc import Mapping
from typing import Any

from frequencyct.pipeline.simulate import FINER, simulator
from frequencyct.study.config import REPLICATED
from frequencyct.study.plan import Plan
from frequencyct.study.variants import TUNING, Variant, read_ladders


def _variant(
    plan: Plan, variant: Variant, ladders: Mapping[str, Mapping[int, float]]
) -> dict[str, Any]:
    method, study = variant.method, plan.study
    settings = variant.settings(study.main_dose)
    ablation = study.ablations.get(variant.name.removeprefix(f"{variant.row}."))
    entry, regime = study.methods[variant.row], variant.regime
    if regime == "dataset" and not plan.split(plan.main, "train"):
        regime = "scan"
    length = {}
    if method.learned() and (variant.kind, variant.budget) == ("method", "converged"):
        length = {
            "multiple": settings["steps"] / vars(method.configure())["steps"],
            "ladder": sorted(ladders.get(variant.row, {}).items()),
        }
    return length | {
        "kind": variant.kind,
        "row": variant.row,
        "method": method.name,
        "label": variant.label,
        "summary": (method.__doc__ or "").strip().partition("\n")[0],
        "citation": method.citation,
        # A method that is listed under another name is not one of the paper's baselines.
        "role": method.role if variant.row == method.name or entry.domain else "peer",
        "weaker": entry.weaker,
        "domain": method(method.configure(settings=settings)).domain,
        "regime": regime,
        "uses_noise_model": method.uses_noise_model,
        "learned": method.learned(),
        "budget": variant.budget,
        "trials": len(method.search[: study.tuning.trials]) if variant.tuned else 0,
        "settings": settings,
        "settings_by_dose": {dose: dict(chosen) for dose, chosen in variant.tuned.items()},
        "changes": ablation.settings if ablation and variant.kind == "ablation" else {},
        "factor": variant.factor,
        "sweep": variant.sweep,
        "skipped": plan.skipped.get(variant.name),
    }


def _external(name: str, label: str | None) -> dict[str, Any]:
    return {
        "kind": "method",
        "row": name,
        "label": label or name,
        "summary": "Images made by other software from this study's scan files.",
        "citation": "",
        "role": "external",
        "learned": False,
        "budget": "external",
        "skipped": None,
    }


def describe(plan: Plan) -> dict[str, Any]:
    study = plan.study
    datasets = {
        name: {
            "source": data.source,
            "noise": data.noise_origin(),
            "real": data.really_noisy(),
            "missing": plan.missing.get(name),
            "credits": [credit._asdict() for credit in data.credits()],
            "patients": {
                split: sorted(
                    {c.patient for c in plan.cases.get(name, {}).values() if c.split == split}
                )
                for split in ("train", "tune", "test")
            },
        }
        for name, data in study.datasets.items()
    }
    ladders = read_ladders(study)
    variants = {
        k: _variant(plan, v, ladders) for k, v in plan.variants.items() if v.kind not in TUNING
    }
    return {
        **study.model_dump(
            mode="json",
            include={
                "study",
                "frozen_at",
                "deviations",
                "seed",
                "budget",
                "most_steps",
                "doses",
                "main_dose",
                "draws",
                "protocol",
            },
        ),
        "subject": study.subject,
        "simulator": simulator(),
        "finer": FINER,
        "tasks": study.tasks.model_dump(),
        "robustness": study.robustness.model_dump(),
        "hypotheses": [claim.model_dump() for claim in study.hypotheses],
        "experiments": bool(study.experiments.cameraman_photons or study.experiments.spectra),
        "main": plan.main,
        "datasets": datasets,
        "variants": variants
        | {name: _external(name, e.label) for name, e in study.external.items()},
    }


def plots_of(description: Mapping[str, Any]) -> list[str]:
    """Return the names of the plots that the scores of a study with this description give."""
    variants = description["variants"].values()
    wanted = {
        "patients": True,
        "leads": description.get("subject", REPLICATED) == REPLICATED,
        "sweeps": any(v.get("sweep") for v in variants),
        "convergence": any(v["kind"] == "longer" or v.get("ladder") for v in variants),
        "curves": description["tasks"]["methods"],
    }
    return [name for name, given in wanted.items() if given]
