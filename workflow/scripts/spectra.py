from pathlib import Path

from frequencyct.pipeline.torch_state import plain_torch
from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.experiments import COLUMNS, spectra
from frequencyct.study.stages.measure import write_rows

start_job(snakemake)
given = snakemake.input
cases = list(zip(map(Path, given.scans), map(Path, given.references), strict=True))
with job_device(snakemake) as device, plain_torch(device):
    rows = spectra(Path(given.model), cases, snakemake.params.recipe, device)
    write_rows(Path(snakemake.output.table), rows, COLUMNS)
