from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.measure import COSTS, LABELS, METRICS, score_case, write_rows

start_job(snakemake)
images, references = map(Path, snakemake.input.images), map(Path, snakemake.input.references)
cases = map(score_case, images, references, snakemake.params.labels, snakemake.params.regions)
rows = [row for case in cases for row in case]
write_rows(Path(snakemake.output.scores), rows, LABELS + METRICS + COSTS)
