import json

from frequencyct.study.job import job_device, start_job
from frequencyct.study.stages.preflight import preflight

start_job(snakemake)
with job_device(snakemake) as device:
    print(json.dumps(preflight(device), indent=1))
