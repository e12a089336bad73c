import json
from pathlib import Path

from frequencyct.io.atomic import atomic
from frequencyct.io.provenance import environment
from frequencyct.study.job import start_job

start_job(snakemake)
study = json.loads(snakemake.params.description) | {"environment": environment()}
with atomic(Path(snakemake.output.study)) as scratch:
    scratch.write_text(json.dumps(study, indent=1) + "\n")
