from pathlib import Path

from frequencyct.study.job import start_job
from frequencyct.study.report.paper import typeset

start_job(snakemake)
sources, hypotheses = (
    list(map(Path, snakemake.input.get(key))) for key in ("sources", "hypotheses")
)
typeset(sources, snakemake.params.pages, hypotheses, Path(snakemake.output.pdf))
