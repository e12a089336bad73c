"""Copy the small tables of finished `sample` and `related` studies to results/reference.

usage: python scripts/update_reference.py [RESULTS_FOLDER]
"""

import shutil
import sys
from pathlib import Path

REFERENCE = Path(__file__).parents[1] / "results/reference"
SCORES = "metrics.csv costs.csv variance.csv tasks.csv robustness.csv"
KEPT = {
    "sample": (
        "",
        f"{SCORES} study.json tuning/trials.csv tables/*.md",
    ),
    "related": ("related", "metrics.csv experiments.csv study.json tables/hypotheses.[jm]*"),
}

results = Path(sys.argv[1]) if sys.argv[1:] else REFERENCE.parent
for study, (folder, patterns) in KEPT.items():
    for source in (
        path for pattern in patterns.split() for path in (results / study).glob(pattern)
    ):
        (REFERENCE / folder).mkdir(parents=True, exist_ok=True)
        print(shutil.copy(source, REFERENCE / folder))
