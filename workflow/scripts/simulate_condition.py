from pathlib import Path

from frequencyct.pipeline.study.conditions import acquire_under
from frequencyct.pipeline.study.job import start_job

start_job(snakemake)
files = snakemake.input.source, snakemake.input.reference, snakemake.output.scan
acquire_under(*map(Path, files), snakemake.params.recipe)
