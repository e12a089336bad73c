from pathlib import Path

from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.fitting import denoise_case

start_job(snakemake)
with job_device(snakemake) as device:
    denoise_case(
        scan=Path(snakemake.input.scan),
        scored=Path(snakemake.input.scored),
        model=Path(snakemake.input.model) if snakemake.input.model else None,
        image=Path(snakemake.output.image),
        recipe=snakemake.params.recipe,
        device=device,
    )
