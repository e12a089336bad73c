from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.measure import read_rows, write_rows
from frequencyct.study.stages.tasks import TASK_COLUMNS

start_job(snakemake)
write_rows(Path(snakemake.output.table), read_rows(map(Path, snakemake.input)), TASK_COLUMNS)
