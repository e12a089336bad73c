from pathlib import Path

from frequencyct.pipeline.study.job import start_job
from frequencyct.pipeline.study.measure import write_rows
from frequencyct.pipeline.study.tasks import TASK_COLUMNS, measure_tasks

start_job(snakemake)
rows = measure_tasks(snakemake.wildcards.variant, snakemake.params.files, snakemake.params.lesion)
write_rows(Path(snakemake.output.table), rows, TASK_COLUMNS)
