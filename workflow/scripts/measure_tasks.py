from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.measure import write_rows
from frequencyct.study.stages.tasks import TASK_COLUMNS, measure_tasks

start_job(snakemake)
rows = measure_tasks(snakemake.wildcards.variant, snakemake.params.files, snakemake.params.lesion)
write_rows(Path(snakemake.output.table), rows, TASK_COLUMNS)
