# %% [markdown]
# # Figure 7: every method on one slice
#
# Each tile has its PSNR and SSIM, a zoom and its spectrum. There is a page for each case.

# %%
import math

import numpy as np

from frequencyct.evaluation.metrics import fidelity
from frequencyct.evaluation.regions import Square
from frequencyct.plots.example import Example, outline
from frequencyct.plots.style import ORANGE, log_spectrum, new_figure, save_figure, show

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

    columns = min(len(tiles), 5 if len(tiles) <= 15 else 6 if len(tiles) <= 24 else 7)
    rows = math.ceil(len(tiles) / columns)
    figure, axes = new_figure(
        rows, columns, 0.45 + rows * (0.3 + 1.42 * 6.6 / columns), squeeze=False
    )
    figure.get_layout_engine().set(w_pad=0.01, wspace=0.01, h_pad=0.02, hspace=0)
    for panel in axes.flat:
        panel.set_axis_off()
    for panel, (title, image) in zip(axes.flat, tiles.items(), strict=False):
        panel.set_title(title, size=6.5)
        panel.set_box_aspect(1.5)
        whole = panel.inset_axes([0, 1 / 3, 1, 2 / 3])
        show(whole, image, example.window)
        outline(whole, zoom, len(image), ORANGE)
        show(
            panel.inset_axes([0, 0, 0.5, 1 / 3]),
            zoom.cut(image),
            example.window,
            interpolation="nearest",
        )
        show(
            panel.inset_axes([0.5, 0, 0.5, 1 / 3]),
            log_spectrum(image),
            (level - 3, level + 3),
            cmap="viridis",
        )
    figure.suptitle(
        f"{example.title}; {example.budget} budget.\n"
        f"Shown on {example.window_name}, spectra over six decades. {scoring}."
    )
    return figure


save_figure(stem, *(page(Example(**example)) for example in examples))
