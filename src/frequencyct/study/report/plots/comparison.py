"""Every method on one slice, with a zoom and a map of its error."""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from frequencyct.evaluation.detail import find_detail
from frequencyct.evaluation.metrics import fidelity
from frequencyct.evaluation.regions import Square
from frequencyct.physics.geometry import Array
from frequencyct.study.report.plots.example import Example, outline
from frequencyct.study.report.plots.style import (
    ORANGE,
    WIDTH_INCHES,
    log_spectrum,
    new_figure,
    show,
)

_ZOOM = 0.14
_HEADING, _TITLE, _BAR = 0.36, 0.3, 0.42  # Heights in inches.
_FEW = 6
"""With up to this many tiles, the zooms and the error maps are as large as the images."""


def _tiles(example: Example) -> tuple[list[tuple[str, Array]], str]:
    """Return each tile's title and image, and what the numbers in the titles are."""
    known, reference = example.known, example.reference
    tiles, scoring = [] if reference is None else [("Reference\n", reference)], "No reference"
    for name in example.images:
        title, image = example.labels[name], example.image(name)
        if reference is not None:
            score = fidelity(known.crop(image), known.crop(reference), known.in_hu)
            title += f"\n{score['psnr']:.2f} / {score['ssim']:.3f}"
            scoring = f"PSNR (dB) / SSIM on {score['window']}"
        tiles.append((title, image))
    return tiles, scoring


def comparison_page(example: Example, spectra: bool, dpi: int = 300) -> Figure:
    """Draw one case. With `spectra`, each image has its spectrum in a corner."""
    (tiles, scoring), window, plain = _tiles(example), example.window, example.image("fbp")
    truth = plain if example.reference is None else example.reference
    chosen = example.figure.get("zoom")
    zoom = Square(**chosen) if chosen else find_detail(truth, window, _ZOOM)
    reach = example.figure.get("error") or (window[1] - window[0]) / 4
    level = np.median(log_spectrum(plain))
    count = len(tiles)
    columns = max(count, 4) if count <= _FEW else 5 if count <= 15 else 6 if count <= 24 else 8
    side = WIDTH_INCHES / columns - 0.04
    small = side if count <= _FEW else side / 2
    row_height = _TITLE + side + (2 * side + 0.04 if count <= _FEW else small)
    height = _HEADING + math.ceil(count / columns) * row_height + _BAR
    figure, unused = new_figure(1, 1, height, dpi=dpi)
    figure.set_layout_engine("none")
    unused.remove()

    def panel(left: float, top: float, wide: float, tall: float | None = None) -> Axes:
        tall = tall or wide
        place = left / WIDTH_INCHES, 1 - (top + tall) / height, wide / WIDTH_INCHES, tall / height
        return figure.add_axes(place)

    margin = 0.02 + max(columns - count, 0) * (side + 0.04) / 2
    for place, (title, image) in enumerate(tiles):
        row, column = divmod(place, columns)
        left, top = margin + column * (side + 0.04), _HEADING + row * row_height + _TITLE
        show(whole := panel(left, top, side), image, window)
        example.leave_out_padding(whole)
        whole.set_title(title, size=6.5)
        outline(whole, zoom, len(image), ORANGE)
        below = top + side + 0.02 * (count <= _FEW)
        show(panel(left, below, small), zoom.cut(image), window, interpolation="nearest")
        beside = (left, below + side + 0.02) if count <= _FEW else (left + small, below)
        if image is not example.reference:
            # Resampling would average the noise away, so single pixels are shown.
            errors = panel(*beside, small)
            show(errors, image - truth, (-reach, reach), cmap="vlag", interpolation="nearest")
            example.leave_out_padding(errors)
        if spectra:
            corner = panel(left + 0.76 * side, top + 0.76 * side, 0.24 * side)
            show(corner, log_spectrum(image), (level - 3, level + 3), cmap="viridis")
    scale = ScalarMappable(Normalize(-reach, reach), "vlag")
    bar = panel(WIDTH_INCHES / 3, height - _BAR + 0.04, WIDTH_INCHES / 3, 0.06)
    against = "FBP" if example.reference is None else "reference"
    label = f"Image less {against} ({'HU' if example.known.in_hu else '1/mm'})"
    plt.colorbar(scale, bar, orientation="horizontal").set_label(label, labelpad=1)
    figure.suptitle(
        f"{example.title}; {example.budget} budget.\nShown on {example.window_name}"
        f"{', spectra over six decades' * spectra}. {scoring}.",
        y=1 - 0.04 / height,
    )
    return figure
