from pathlib import Path

from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.jobs import Jobs
from frequencyct.study.batch.privacy import silence_libraries
from frequencyct.study.config import validated
from frequencyct.study.job import job_device, start_job

start_job(snakemake)
silence_libraries()
batch = validated(Batch, snakemake.config)
where = snakemake.wildcards
output = Path(snakemake.output[0])
with job_device(snakemake) as device:
    jobs = Jobs(batch, where.name, output.parent, device)
    if snakemake.rule == "batch_fit":
        jobs.fit(output)
    elif snakemake.rule == "batch_apply":
        jobs.apply(Path(snakemake.input.fit), int(where.first), int(where.stop), output)
    else:
        jobs.join(Path(snakemake.input.fit), list(map(Path, snakemake.input.parts)), output)
