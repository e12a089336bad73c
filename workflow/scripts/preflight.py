import json

from frequencyct.pipeline.preflight import preflight
from frequencyct.pipeline.study.job import job_device, start_job

start_job(snakemake)
with job_device(snakemake) as device:
    print(json.dumps(preflight(device), indent=1))
