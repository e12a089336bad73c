"""Copy the small tables of finished studies, and the cohort's paper, to results/reference.

usage: python scripts/update_reference.py [RESULTS_FOLDER]
"""

import shutil
import sys
from pathlib import Path

REFERENCE = Path(__file__).parents[1] / "results/reference"
# Each study's place under REFERENCE, its files, and the tables that are kept of it.
KEPT = {
    "cohort": (
        "",
        "paper.pdf study.json metrics.csv costs.csv variance.csv",
        "claims headline comparisons domains ranking starvation quality removed ablations "
        "truncation extension published methods steps cost",
    ),
    "sample": (
        "sample",
        "study.json metrics.csv costs.csv tasks.csv robustness.csv tuning/trials.csv",
        "headline quality ablations extension parts lesions transfer robustness",
    ),
    "related": (
        "related",
        "study.json metrics.csv experiments.csv tables/hypotheses.json",
        "hypotheses",
    ),
}

results = Path(sys.argv[1]) if sys.argv[1:] else REFERENCE.parent
for study, (folder, files, tables) in KEPT.items():
    for name in [*files.split(), *(f"tables/{table}.md" for table in tables.split())]:
        if (source := results / study / name).exists():
            (REFERENCE / folder).mkdir(parents=True, exist_ok=True)
            print(shutil.copyfile(source, REFERENCE / folder / source.name))
