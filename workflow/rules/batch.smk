# ./run batch --config inputs=FOLDER_OR_TABLE
import sys
from contextlib import contextmanager
from pathlib import Path

from frequencyct.scan import InputError
from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.jobs import part_files
from frequencyct.study.batch.privacy import hide_inputs_in_command
from frequencyct.study.batch.run import BatchRun
from frequencyct.study.config import read_yaml, validated

ROOT = Path(workflow.snakefile).parents[2]
sys.path.append(str(Path.cwd()))  # This lets a method be named as module:Class.
hide_inputs_in_command()


@contextmanager
def refusing():
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        sys.exit(
            f"Error: the inputs or the results cannot be reached: {error.strerror}"
        )


with refusing():
    for path in workflow.configfiles:
        read_yaml(Path(path))
    BATCH = validated(Batch, config)
    # A cluster job reads this file too. It is told its input, and need not list them all.
    RUN = None
    if workflow.is_main_process:
        RUN = BatchRun(
            BATCH, force=bool(workflow.dag_settings and workflow.dag_settings.forceall)
        )

OUT = BATCH.results
RESOURCES = BATCH.resources


include: "resources.smk"


wildcard_constraints:
    name=r"[\w.-]+",
    attempt=r"[0-9a-f]{16}",
    first=r"\d+",
    stop=r"\d+",


checkpoint batch_fit:
    """Open an input, cut it into ranges of slices, and fit the model that they share."""
    output:
        fit=directory(OUT / "work/{name}/{attempt}/fit"),
    log:
        OUT / "logs/{name}/fit-{attempt}.log",
    conda:
        "../../envs/environment.yaml"
    threads: RESOURCES.threads
    resources:
        gpu=USE_GPU,
        mem_mb=growing(RESOURCES.train_mem_mb),
        runtime=minutes(RESOURCES.train_minutes),
    script:
        "../scripts/batch.py"


rule batch_apply:
    """Denoise one range of an input's slices."""
    input:
        fit=rules.batch_fit.output.fit,
    output:
        part=temp(OUT / "work/{name}/{attempt}/{first}-{stop}.h5"),
    log:
        OUT / "logs/{name}/{first}-{stop}-{attempt}.log",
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
    """Publish an input's parts as one result, or else say why there is none."""
    input:
        fit=rules.batch_fit.output.fit,
        parts=lambda w: part_files(Path(checkpoints.batch_fit.get(**w).output.fit)),
    output:
        outcome=OUT / "work/{name}/{attempt}/outcome.json",
    log:
        OUT / "logs/{name}/join-{attempt}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(RESOURCES.denoise_mem_mb),
        runtime=minutes(RESOURCES.denoise_minutes),
    script:
        "../scripts/batch.py"


def batch_targets():
    """A rule with no inputs always runs, which renews the summary. A dry run gives it one."""
    targets = RUN.targets() if RUN else []
    if workflow.output_settings.dryrun:
        return [workflow.snakefile, *targets]
    return targets


rule batch:
    input:
        batch_targets(),


use rule batch as all


def start_batch():
    with refusing():
        RUN.start()


# Unlike a rule, these also write the table when a job has failed.
onsuccess:
    lines, status = RUN.finish()
    print(lines)
    if status:
        sys.exit(status)


onerror:
    print(RUN.finish()[0], *closing_words([]), sep="\n")


def closing_words(files):
    return [f"The table is {RUN.results.summary}"]
