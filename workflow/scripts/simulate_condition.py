from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.conditions import acquire_under

start_job(snakemake)
acquire_under(
    prepared=Path(snakemake.input.prepared),
    reference=Path(snakemake.input.reference),
    scan=Path(snakemake.output.scan),
    recipe=snakemake.params.recipe,
)
