import re
from pathlib import Path

import pandas as pd
import pypdf

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
REFERENCE = ROOT / "results/reference"
ROWS = {
    "Plain FBP": "fbp",
    "Hann": "fbp-hann",
    "ZS-N2N": "zs-n2n",
    "FrequencyCT": "frequencyct",
    "PWLS-TV": "pwls-tv",
    "Noisier2Noise": "noisier2noise",
    "BM3D": "bm3d-sinogram",
    "Dual-domain": "dual-domain",
}


def test_the_table_of_results_is_that_of_the_committed_scores():
    metrics = pd.read_csv(REFERENCE / "metrics.csv").query("dose == 0.1 or dataset == 'xcist'")
    means = metrics.pivot_table("psnr", "variant", "dataset")[["cohort", "phantoms", "xcist"]]
    rows = re.search(r"^\| Method .*?\n\n", README, re.S | re.M)[0].strip().splitlines()[2:]
    assert len(rows) == len(ROWS)
    for row in rows:
        label, *cells = (cell.strip() for cell in row.strip("|").split("|"))
        (name,) = (variant for words, variant in ROWS.items() if words in label)
        bold = ["**" * (best == name) for best in means.idxmax()]
        assert cells == [f"{b}{x:.2f}{b}" for b, x in zip(bold, means.loc[name], strict=True)]


def test_the_committed_paper_is_small_and_holds_the_committed_verdicts():
    paper = REFERENCE / "paper.pdf"
    first_page = "".join(pypdf.PdfReader(paper).pages[0].extract_text().split())
    claims = re.findall(r"^\|.*\|$", (REFERENCE / "claims.md").read_text("utf-8"), re.M)[2:]
    assert paper.stat().st_size < 5e6 and len(claims) == 13
    for row in claims:
        assert re.sub(r"[|\s]", "", row) in first_page.replace("−", "-")
