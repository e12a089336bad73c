from pathlib import Path

from frequencyct.study.config import load_study
from frequencyct.study.job import start_job
from frequencyct.study.stages.prepare import write_case

start_job(snakemake)
study, output = load_study(snakemake.config), snakemake.output
dataset = study.datasets[snakemake.wildcards.dataset]
case = next(case for case in dataset.cases(study) if case.name == snakemake.wildcards.case)
write_case(
    dataset.prepare(case, study),
    scan_file=Path(output.prepared),
    reference=Path(output.reference),
    scored=Path(output.scored),
)
