# What jobs ask of the machine or the scheduler, given the config's RESOURCES.
from frequencyct.pipeline.devices import visible_gpus
from frequencyct.pipeline.fingerprint import imported_digest

GPUS = [] if RESOURCES.device == "cpu" else visible_gpus()
if GPUS and workflow.global_resources.get("gpu").raw is None:
    workflow.register_resource("gpu", len(GPUS) * RESOURCES.jobs_per_gpu)
USE_GPU = int(bool(GPUS) or RESOURCES.device == "cuda")


resource_scopes:
    gpu="local",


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
        share = RESOURCES.longest_minutes // grouping.group_components.get(group, 1)
        return max(min(growing(first)(wildcards, attempt), share), 1)

    return request
