from pathlib import Path

from frequencyct.study.config import load_study
from frequencyct.study.datasets import downloads

study = load_study(snakemake.config)
text = getattr(downloads, snakemake.params.report)(study.datasets, study)
Path(snakemake.log[0]).write_text(f"{text}\n")
print(text)
