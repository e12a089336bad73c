"""Draw docs/demo.png from a finished demo study.

usage: python scripts/draw_readme.py
"""

from pathlib import Path

from frequencyct.evaluation.metrics import FULL_WINDOW, SOFT_WINDOW, window_name, windowed
from frequencyct.evaluation.regions import Square
from frequencyct.study.report.plots.example import outline
from frequencyct.study.report.plots.style import ORANGE, new_figure, show
from frequencyct.study.report.results import Results
from frequencyct.study.stages.case_files import read_images, read_reference

ROOT = Path(__file__).parents[1]
BODY, ZOOM = Square(0.57, 0.48, 0.8), Square(0.56, 0.4, 0.24)

demo = Results(ROOT / "results/demo")
(case,) = (demo.folder / "cases/pancreas").iterdir()
known = read_reference(case / "reference.h5")
folder = demo.folder / "images/pancreas" / case.name / "dose0.1-draw0"
tiles = {}
for name in "fbp", "bm3d-psd", "frequencyct", "dual-domain":
    image = read_images(folder / f"{name}.h5", known)[0]
    tiles[f"{demo.label(name)}\n{windowed(image, known.image[0], FULL_WINDOW)[0]:.1f} dB"] = image
tiles["Reference\n"] = known.image[0]

figure, grid = new_figure(2, len(tiles), 3.25)
rows, columns = BODY.slices(len(image))
for (whole, detail), (title, image) in zip(grid.T, tiles.items(), strict=True):
    show(whole, image, SOFT_WINDOW, title)
    outline(whole, ZOOM, len(image), ORANGE)
    whole.set(xlim=(columns.start, columns.stop), ylim=(rows.stop, rows.start))
    show(detail, ZOOM.cut(image), SOFT_WINDOW, interpolation="nearest")
caption = f"10% dose, shown on {window_name(SOFT_WINDOW)}; PSNR on {window_name(FULL_WINDOW)}"
figure.supxlabel(caption, size=7)
figure.savefig(ROOT / "docs/demo.png", dpi=200)
