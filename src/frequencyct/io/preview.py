"""A picture of one slice before and after denoising."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from frequencyct.io.outputs import FORMAT
from frequencyct.physics.geometry import Array

_SOFT_TISSUE_HU = (-160.0, 240.0)


def display_window(
    images: Array, unit: str, stated: tuple[float, float] | None
) -> tuple[float, float]:
    """Return the header's window, or else one for soft tissue, or one that spans the values."""
    known = images[~np.isnan(images)]
    if stated or unit == "HU" or not known.size:
        return stated or _SOFT_TISSUE_HU
    low, high = np.percentile(known, (0.5, 99.9)).tolist()
    return low, high if high > low else low + 1


def difference_reach(removed: Array, window: tuple[float, float]) -> float:
    """Return the size of difference that is shown as black or as white."""
    changed = np.abs(removed[np.abs(removed) > 0])
    return float(np.percentile(changed, 99.5)) if changed.size else (window[1] - window[0]) / 100


def write_preview(
    path: Path,
    before: Array,
    after: Array,
    unit: str,
    title: str,
    window: tuple[float, float] | None,
) -> None:
    """Write a PNG of the slice before and after denoising, and of the difference.

    Both images use the same display window. The difference should show noise and no anatomy.
    """
    (low, high), removed = display_window(after, unit, window), np.nan_to_num(before - after)
    reach = difference_reach(removed, (low, high))
    figure = Figure((15, 5.6), layout="constrained")
    panels = ("Before", before, low, high), ("After", after, low, high)
    for axes, (name, image, darkest, brightest) in zip(
        figure.subplots(1, 3), (*panels, ("Before − after", removed, -reach, reach)), strict=True
    ):
        shown = axes.imshow(image, cmap="gray", vmin=darkest, vmax=brightest)
        figure.colorbar(shown, ax=axes, label=unit, shrink=0.7, pad=0.01)
        axes.set_title(name)
        axes.set_axis_off()
    figure.suptitle(title, parse_math=False)
    figure.supxlabel("Research software, not a medical device", fontsize="small")
    figure.savefig(path, format="png", dpi=130, metadata={"Software": FORMAT})
