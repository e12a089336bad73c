from itertools import repeat
from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.measure import COSTS, LABELS, METRICS, score_case, write_rows

start_job(snakemake)
images, references, plain = (
    [*map(Path, snakemake.input.get(key))] for key in ("images", "references", "plain")
)
labels, regions = snakemake.params.labels, snakemake.params.regions
cases = map(score_case, images, references, labels, regions, plain or repeat(None))
rows = [row for case in cases for row in case]
write_rows(Path(snakemake.output.scores), rows, LABELS + METRICS + COSTS)
