from pathlib import Path

from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.fitting import train_model

start_job(snakemake)
with job_device(snakemake) as device:
    train_model(
        scans=list(map(Path, snakemake.input.scans)),
        references=list(map(Path, snakemake.input.references)),
        one_case=snakemake.params.one_case,
        model=Path(snakemake.output.model),
        recipe=snakemake.params.recipe,
        device=device,
    )
