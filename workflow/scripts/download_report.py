from pathlib import Path

from frequencyct.pipeline.datasets import downloads
from frequencyct.pipeline.study.config import load_study

study = load_study(snakemake.config)
text = getattr(downloads, snakemake.params.report)(study.datasets, study)
Path(snakemake.log[0]).write_text(f"{text}\n")
print(text)
