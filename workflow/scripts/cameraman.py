from pathlib import Path

from frequencyct.pipeline.torch_state import plain_torch
from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.experiments import COLUMNS, cameraman
from frequencyct.study.stages.measure import write_rows

start_job(snakemake)
photons, draw = float(snakemake.wildcards.photons), int(snakemake.wildcards.draw)
with job_device(snakemake) as device, plain_torch(device):
    row = cameraman(photons, draw, snakemake.params.settings, device)
write_rows(Path(snakemake.output.table), [row], COLUMNS)
