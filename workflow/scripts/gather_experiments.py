from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.experiments import COLUMNS
from frequencyct.study.stages.measure import read_rows, write_rows

start_job(snakemake)
write_rows(Path(snakemake.output.table), read_rows(map(Path, snakemake.input)), COLUMNS)
