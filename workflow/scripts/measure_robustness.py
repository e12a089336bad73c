from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.measure import write_rows
from frequencyct.study.stages.tasks import ROBUSTNESS_COLUMNS, measure_robustness

start_job(snakemake)
rows = measure_robustness(snakemake.params.files)
write_rows(Path(snakemake.output.table), rows, ROBUSTNESS_COLUMNS)
