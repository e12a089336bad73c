from pathlib import Path

from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.fitting import denoise_case

start_job(snakemake)
given, params = snakemake.input, snakemake.params
files = Path(given.scan), Path(given.scored), Path(given.model) if given.model else None
with job_device(snakemake) as device:
    denoise_case(*files, Path(snakemake.output.image), params.recipe, params.code, device)
