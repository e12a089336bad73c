# ./run batch --config inputs=FOLDER_OR_TABLE
import sys
from pathlib import Path

from frequencyct.pipeline.fingerprint import file_digest
from frequencyct.scan import InputError
from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.inputs import list_inputs
from frequencyct.study.batch.jobs import batch_runner, part_files
from frequencyct.study.batch.summary import claim, write_summary
from frequencyct.study.config import read_yaml, validated

ROOT = Path(workflow.snakefile).parents[2]
sys.path.append(str(Path.cwd()))  # This lets a method be named as module:Class.

try:
    for path in workflow.configfiles:
        read_yaml(Path(path))
    BATCH = validated(Batch, config)
    RUNNER, INPUTS = batch_runner(BATCH, "cpu"), list_inputs(BATCH)
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)

OUT, RESOURCES = BATCH.results, BATCH.resources
RECIPE = RUNNER.record() | {"model": BATCH.model and file_digest(BATCH.model)}


include: "resources.smk"


wildcard_constraints:
    name=r"[\w.-]+",
    first=r"\d+",
    stop=r"\d+",


checkpoint batch_fit:
    """Open an input, cut it into ranges of slices, and fit the model that they share."""
    output:
        fit=directory(OUT / "work/{name}/fit"),
    log:
        OUT / "logs/{name}/fit.log",
    conda:
        "../../envs/environment.yaml"
    threads: RESOURCES.threads
    resources:
        gpu=USE_GPU,
        mem_mb=growing(RESOURCES.train_mem_mb),
        runtime=minutes(RESOURCES.train_minutes),
    params:
        data=lambda w: INPUTS[w.name].stamp(),
        recipe=lambda w: RECIPE,
        slices_per_job=BATCH.slices_per_job,
    script:
        "../scripts/batch.py"


rule batch_apply:
    """Denoise one range of an input's slices."""
    input:
        fit=rules.batch_fit.output.fit,
    output:
        part=temp(OUT / "work/{name}/{first}-{stop}.h5"),
    log:
        OUT / "logs/{name}/{first}-{stop}.log",
    conda:
        "../../envs/environment.yaml"
    threads: RESOURCES.threads
    resources:
        gpu=USE_GPU,
        mem_mb=growing(RESOURCES.denoise_mem_mb),
        runtime=minutes(RESOURCES.denoise_minutes),
    script:
        "../scripts/batch.py"


rule batch_join:
    """Write an input's parts as one output, or else say why there is none."""
    input:
        fit=rules.batch_fit.output.fit,
        parts=lambda w: part_files(Path(checkpoints.batch_fit.get(**w).output.fit)),
    output:
        folder=directory(OUT / "denoised/{name}"),
    log:
        OUT / "logs/{name}/join.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(RESOURCES.denoise_mem_mb),
        runtime=minutes(RESOURCES.denoise_minutes),
    script:
        "../scripts/batch.py"


rule batch:
    input:
        [OUT / "denoised" / name for name in INPUTS],


use rule batch as all


# Unlike a rule, these also write the table when a job has failed.
onsuccess:
    print(write_summary(OUT, INPUTS))


onerror:
    print(write_summary(OUT, INPUTS), *closing_words([]), sep="\n")


def closing_words(files):
    return [f"The table is {OUT / 'summary.csv'}"]
