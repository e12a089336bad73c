from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.acquire import acquire

start_job(snakemake)
params = snakemake.params
acquire(Path(snakemake.input.prepared), Path(snakemake.output.scan), params.noise, params.seed)
