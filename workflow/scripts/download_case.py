import sys
from pathlib import Path

from frequencyct.scan import InputError
from frequencyct.study.config import load_study
from frequencyct.study.datasets.downloads import planned

study = load_study(snakemake.config)
dataset, case = planned(study.datasets, study)[Path(snakemake.output.receipt)]
try:
    dataset.download(case, study)
except InputError as error:
    # The error says what to fetch by hand, so it is shown on the screen as well as logged.
    Path(snakemake.log[0]).write_text(f"{error}\n")
    sys.exit(f"Error: {error}")
