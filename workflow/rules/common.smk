import sys
from pathlib import Path

from frequencyct.pipeline.devices import visible_gpus
from frequencyct.study.config import load_study, read_yaml
from frequencyct.study.report.description import describe
from frequencyct.study.report.examples import examples, files_of, first_cases
from frequencyct.pipeline.fingerprint import code_digest, imported_digest
from frequencyct.study.plan import Comparison, Plan
from frequencyct.study.probes import Probes
from frequencyct.scan import InputError, derive_seed

ROOT = Path(workflow.snakefile).parents[2]
sys.path.append(str(Path.cwd()))  # This lets a method be named as module:Class.

# The demo's config is loaded only if no other is given, so that the two are never merged.
if not workflow.configfiles and "datasets" not in config:

    configfile: ROOT / "config/config.yaml"


try:
    for path in workflow.configfiles:
        read_yaml(Path(path))
    STUDY = load_study(config)
    PLAN = Plan(STUDY)
    COMPARISONS = PLAN.comparisons
    PROBES = Probes(PLAN)
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)

OUT, REFERENCE = STUDY.folder, ROOT / "results/reference"
GPUS = [] if STUDY.resources.device == "cpu" else visible_gpus()
if GPUS and workflow.global_resources.get("gpu").raw is None:
    workflow.register_resource("gpu", len(GPUS) * STUDY.resources.jobs_per_gpu)


resource_scopes:
    gpu="local",


wildcard_constraints:
    dataset="[^/]+",
    case="[^/]+",
    group="[^/]+",
    acquisition="[^/]+",
    variant="[^/]+",


def script_code(name):
    """Return a digest of the package code that a script runs, so that edits rerun its rule."""
    return imported_digest(ROOT / "workflow/scripts" / f"{name}.py")


def growing(amount):
    """Return a resource request that doubles with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def minutes(first):
    """Return a run time that doubles with each retry, up to the job's share of an allocation."""

    def request(wildcards, attempt, rulename):
        grouping = workflow.group_settings
        group = grouping.overwrite_groups.get(rulename)
        share = STUDY.resources.longest_minutes // grouping.group_components.get(
            group, 1
        )
        return max(min(growing(first)(wildcards, attempt), share), 1)

    return request


def dataset_code(wildcards):
    kind = type(STUDY.datasets[wildcards.dataset]).__module__
    return code_digest("frequencyct.study.stages.prepare", kind)


def method_code(wildcards):
    return PLAN.variants[wildcards.variant].digest


def model_of(w):
    group = PLAN.model_group(w.dataset, w.case, w.variant)
    return PLAN.model(w.dataset, group, w.acquisition, w.variant) if group else []


def cases_of(w):
    return COMPARISONS[Comparison(w.dataset, w.acquisition, w.variant)]
