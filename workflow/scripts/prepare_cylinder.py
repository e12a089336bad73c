from pathlib import Path

from frequencyct.pipeline.simulate import Protocol
from frequencyct.pipeline.study.conditions import cylinder
from frequencyct.pipeline.study.job import start_job
from frequencyct.pipeline.study.prepare import write_case

start_job(snakemake)
params, made = snakemake.params, snakemake.output
prepared = cylinder(Protocol(**params.protocol), params.pixels, params.slices)
write_case(prepared, Path(made.source), Path(made.reference), Path(made.scored))
