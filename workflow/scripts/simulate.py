from pathlib import Path

from frequencyct.pipeline.study.acquire import acquire
from frequencyct.pipeline.study.job import start_job

start_job(snakemake)
params = snakemake.params
acquire(Path(snakemake.input.source), Path(snakemake.output.scan), params.noise, params.seed)
