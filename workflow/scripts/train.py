from pathlib import Path

from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.fitting import train_model

start_job(snakemake)
given, params = snakemake.input, snakemake.params
files = [list(map(Path, paths)) for paths in (given.scans, given.references)]
with job_device(snakemake) as device:
    train_model(*files, Path(snakemake.output.model), params.recipe, params.code, device)
