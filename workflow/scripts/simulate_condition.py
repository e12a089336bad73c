from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.conditions import acquire_under

start_job(snakemake)
files = snakemake.input.source, snakemake.input.reference, snakemake.output.scan
acquire_under(*map(Path, files), snakemake.params.recipe)
