# %% [markdown]
# # Figure 7: every method on one slice
#
# Each tile has its PSNR and SSIM, a zoom and its spectrum. There is a page for each case.

# %%
import math

import numpy as np

from frequencyct.evaluation.metrics import fidelity
from frequencyct.evaluation.regions import Square
from frequencyct.study.report.plots.example import Example, outline
from frequencyct.study.report.plots.style import (
    ORANGE,
    WIDTH_INCHES,
    log_spectrum,
    new_figure,
    save_figure,
    show,
)

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}


# %%
def page(example):
    known, reference = example.known, example.reference
    tiles = {} if reference is None else {"Reference\n": reference}
    scoring = "No reference"
    for name in example.images:
        title, image = example.labels[name], example.image(name)
        if reference is not None:
            score = fidelity(known.crop(image), known.crop(reference), known.in_hu)
            title += f"\n{score['psnr']:.2f} / {score['ssim']:.3f}"
            scoring = f"PSNR (dB) / SSIM on {score['window']}"
        tiles[title] = image
    zoom = Square(*example.squares[0][:2], 0.14)
    level = np.median(log_spectrum(example.image("fbp")))

    columns = 5 if len(tiles) <= 15 else 6 if len(tiles) <= 24 else 8
    rows = math.ceil(len(tiles) / columns)
    # In inches: a tile is an image over two of half its side, under two lines of title.
    pitch, heading, title_space = WIDTH_INCHES / columns, 0.36, 0.3
    side = pitch - 0.04
    figure, axes = new_figure(1, 1, heading + rows * (title_space + 1.5 * side))
    figure.set_layout_engine("none")
    axes.remove()

    def panel(left, top, size):
        width, height = figure.get_size_inches()
        return figure.add_axes(
            (left / width, 1 - (top + size) / height, size / width, size / height)
        )

    for place, (title, image) in enumerate(tiles.items()):
        row, column = divmod(place, columns)
        left, top = 0.02 + column * pitch, heading + (row + 1) * title_space + row * 1.5 * side
        whole = panel(left, top, side)
        show(whole, image, example.window)
        whole.set_title(title, size=6.5)
        outline(whole, zoom, len(image), ORANGE)
        show(
            panel(left, top + side, side / 2),
            zoom.cut(image),
            example.window,
            interpolation="nearest",
        )
        show(
            panel(left + side / 2, top + side, side / 2),
            log_spectrum(image),
            (level - 3, level + 3),
            cmap="viridis",
        )
    figure.suptitle(
        f"{example.title}; {example.budget} budget.\n"
        f"Shown on {example.window_name}, spectra over six decades. {scoring}.",
        y=1 - 0.04 / figure.get_figheight(),
    )
    return figure


save_figure(stem, *(page(Example(**example)) for example in examples))
