from pathlib import Path

from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.inputs import list_inputs
from frequencyct.study.batch.jobs import Jobs
from frequencyct.study.config import validated
from frequencyct.study.job import job_device, start_job

start_job(snakemake)
batch, where = validated(Batch, snakemake.config), snakemake.wildcards
with job_device(snakemake) as device:
    jobs, output = (
        Jobs(batch, where.name, list_inputs(batch)[where.name], device),
        Path(snakemake.output[0]),
    )
    if snakemake.rule == "batch_fit":
        jobs.fit(output)
    elif snakemake.rule == "batch_apply":
        jobs.apply(Path(snakemake.input.fit), int(where.first), int(where.stop), output)
    else:
        jobs.join(Path(snakemake.input.fit), list(map(Path, snakemake.input.parts)), output)
