from pathlib import Path

from frequencyct.pipeline.study.fitting import train_model
from frequencyct.pipeline.study.job import job_device, start_job

start_job(snakemake)
scans, params = [Path(scan) for scan in snakemake.input.scans], snakemake.params
with job_device(snakemake) as device:
    train_model(scans, Path(snakemake.output.model), params.recipe, params.code, device)
