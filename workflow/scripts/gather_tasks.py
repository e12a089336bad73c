from pathlib import Path

from frequencyct.pipeline.study.job import start_job
from frequencyct.pipeline.study.measure import read_rows, write_rows
from frequencyct.pipeline.study.tasks import TASK_COLUMNS

start_job(snakemake)
write_rows(Path(snakemake.output.table), read_rows(map(Path, snakemake.input)), TASK_COLUMNS)
