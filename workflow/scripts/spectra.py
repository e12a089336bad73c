from pathlib import Path

from frequencyct.pipeline.study.experiments import COLUMNS, spectra
from frequencyct.pipeline.study.job import job_device, start_job
from frequencyct.pipeline.study.measure import write_rows

start_job(snakemake)
given = snakemake.input
cases = list(zip(map(Path, given.scans), map(Path, given.references), strict=True))
with job_device(snakemake) as device:
    rows = spectra(Path(given.model), cases, snakemake.params.recipe, device)
    write_rows(Path(snakemake.output.table), rows, COLUMNS)
