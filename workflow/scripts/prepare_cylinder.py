from pathlib import Path

from frequencyct.pipeline.simulate import Protocol
from frequencyct.study.job import start_job
from frequencyct.study.stages.conditions import cylinder
from frequencyct.study.stages.prepare import write_case

start_job(snakemake)
params, made = snakemake.params, snakemake.output
prepared = cylinder(Protocol(**params.protocol), params.pixels, params.slices)
write_case(
    prepared,
    scan_file=Path(made.prepared),
    reference=Path(made.reference),
    scored=Path(made.scored),
)
