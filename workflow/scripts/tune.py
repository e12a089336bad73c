from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.stages.tuning import choose

start_job(snakemake)
scores, output = [Path(path) for path in snakemake.input.scores], snakemake.output
choose(scores, snakemake.params.trials, Path(output.table), Path(output.tuned))
