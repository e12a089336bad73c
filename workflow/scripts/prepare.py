from pathlib import Path

from frequencyct.pipeline.study.config import load_study
from frequencyct.pipeline.study.job import start_job
from frequencyct.pipeline.study.prepare import write_case

start_job(snakemake)
study, output = load_study(snakemake.config), snakemake.output
dataset = study.datasets[snakemake.wildcards.dataset]
case = next(case for case in dataset.cases(study) if case.name == snakemake.wildcards.case)
write_case(
    dataset.prepare(case, study), *map(Path, (output.source, output.reference, output.scored))
)
