from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.measure import COSTS, LABELS, METRICS, read_rows, write_rows

start_job(snakemake)
scores = [Path(path) for path in snakemake.input.scores]
write_rows(Path(snakemake.output.metrics), read_rows(scores), LABELS + METRICS)
write_rows(Path(snakemake.output.costs), read_rows(scores), LABELS + COSTS)
