"""The style that all figures share: sized for print, in colours safe for colour blindness."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from frequencyct.io.atomic import atomic

WIDTH_INCHES = 6.9
BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette("colorblind")


def new_figure(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    """Create a figure as wide as the paper's text, so that its fonts print at their set size."""
    sizes = dict.fromkeys(
        ["font.size", "axes.titlesize", "axes.labelsize", "figure.titlesize"], 7.5
    )
    small = dict.fromkeys(
        ["xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"], 7
    )
    rest = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "figure.dpi": 200,
        # A picture then has at most 256 colours, which a PDF stores in a third of the space.
        "image.interpolation_stage": "data",
        "text.parse_math": False,
        "axes.titlepad": 3,
        "lines.linewidth": 1.1,
        "lines.markersize": 3.5,
    }
    sns.set_theme("paper", "ticks", "colorblind", "DejaVu Sans", rc=sizes | small | rest)
    return plt.subplots(
        rows, columns, figsize=(WIDTH_INCHES, height), layout="constrained", **options
    )


def show(
    axes: Axes, image: np.ndarray, window: Sequence[float], title: str = "", **options: Any
) -> AxesImage:
    axes.set(xticks=[], yticks=[], title=title)
    axes.spines[:].set_visible(False)
    return axes.imshow(image, vmin=window[0], vmax=window[1], **{"cmap": "gray", **options})


def colour_bar(picture: AxesImage, axes: Any, label: str, **options: Any) -> None:
    bar = plt.colorbar(picture, ax=axes, label=label, **{"aspect": 25, "pad": 0.02, **options})
    bar.outline.set_visible(False)


def plain_log_axis(axes: Axes, which: str, ticks: Sequence[float] | None = None) -> None:
    """Make an axis logarithmic, and label it with plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(plt.NullLocator())
    if ticks is not None:
        axis.set_ticks(ticks)


def log_spectrum(data: np.ndarray) -> np.ndarray:
    """Return log10 of the power of the unitary 2D FFT, with zero frequency at the centre."""
    return np.log10(np.abs(np.fft.fftshift(np.fft.fft2(data, norm="ortho"))) ** 2 + 1e-20)


def save_figure(stem: str, *pages: Figure) -> None:
    """Save a PDF with a page for each figure, at its own resolution, and a PNG of the first."""
    with (
        atomic(Path(f"{stem}.pdf")) as scratch,
        PdfPages(scratch, metadata={"CreationDate": None}) as pdf,
    ):
        for page in pages:
            pdf.savefig(page, dpi="figure")
    with atomic(Path(f"{stem}.png")) as scratch:
        pages[0].savefig(scratch, dpi=200)
