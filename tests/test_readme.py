import csv
import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
ROWS = {
    "Plain FBP": "fbp",
    "Hann": "fbp-hann",
    "Noisier2Noise": "noisier2noise",
    "FrequencyCT": "frequencyct",
    "BM3D": "bm3d-psd",
    "PWLS-TV": "pwls-tv",
    "Dual-domain": "dual-domain",
}


def test_the_table_of_results_is_that_of_the_committed_scores():
    table = re.search(r"^\| Method .*?\n\n", (ROOT / "README.md").read_text("utf-8"), re.S | re.M)[
        0
    ]
    metrics = pd.read_csv(ROOT / "results/reference/metrics.csv").query("dose == 0.1")
    patients = metrics.groupby(["dataset", "variant", "patient"])["psnr"].mean()
    from_scans = pd.read_csv(ROOT / "results/reference/tasks.csv").query("of == 'scan'")
    tasks = from_scans.groupby(["variant", "measure"])["value"]
    rows = list(csv.reader(table.strip().splitlines()[2:], delimiter="|"))
    assert len(rows) == len(ROWS)
    for _, label, *cells, _ in rows:
        (name,) = (variant for words, variant in ROWS.items() if words in label)
        expected = [f"{patients[dataset, name].mean():.1f}" for dataset in ("sample", "phantom")]
        lesions = tasks.first().get(name)
        if lesions is not None:
            expected += [f"{lesions['detectability']:.1f}", f"{lesions['contrast kept']:.0%}"]
        assert [cell.strip() for cell in cells if cell.strip()] == expected, name
