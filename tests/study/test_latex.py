import re
import shutil
import subprocess

import pypdf
import pytest

from frequencyct.study.report.latex import as_latex
from frequencyct.study.report.table import higher, nearer_zero, text_table

LABEL = r"[a_b] 5% & \input{x} #1 $ ~ ^ σ"
ROWS = [
    {"Method": "FBP", "Budget": "quick", "PSNR": "9.50", "Bias": "-0.10"},
    {"Method": LABEL, "Budget": "quick", "PSNR": "31.25", "Bias": "12.00"},
    {"Method": "BM3D", "Budget": "quick", "PSNR": "skipped", "Bias": ""},
]
TABLE = text_table("At 10% dose.", ROWS)._replace(
    spread=text_table("", [{"PSNR": "10.50"}, {"PSNR": "0.75"}, {}]).cells,
    merits={"PSNR": higher, "Bias": nearer_zero},
)


def test_the_best_is_bold_and_a_constant_column_moves_to_the_caption():
    latex = as_latex(TABLE, "headline")
    assert re.findall(r"\\textbf\{(.*?)\}", latex) == ["$-$0.10", "31.25"]
    assert r"Method & PSNR & Bias \\" in latex and "In every row, Budget: quick." in latex
    assert r"\label{tab:headline}" in latex and r"\toprule" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_it_compiles_with_text_kept_as_text_and_the_decimal_points_in_line(tmp_path):
    body = as_latex(TABLE, "a") + as_latex(text_table("Empty.", [], "Method", "Change"), "b")
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True)
    assert "input{x} #1" in pypdf.PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
    boxes = subprocess.check_output(["pdftotext", "-bbox", "a.pdf", "-"], cwd=tmp_path, text=True)
    ends = {word: float(end) for end, word in re.findall(r'xMax="([\d.]+)".*>(.*)</word>', boxes)}
    for upper, lower in ("9.50", "31.25"), ("10.50", "0.75"), ("−0.10", "12.00"):
        assert ends[upper] == pytest.approx(ends[lower], abs=0.3)
