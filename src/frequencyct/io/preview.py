"""A picture of one slice before and after denoising."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from frequencyct.io.outputs import FORMAT
from frequencyct.physics.geometry import Array

_SOFT_TISSUE_HU = (-160.0, 240.0)


def write_preview(path: Path, before: Array, after: Array, unit: str, title: str) -> None:
    """Write a PNG of the slice before and after denoising, and of the difference.

    Both images use the same display window. The difference should show noise and no anatomy.
    """
    known = after[~np.isnan(after)]
    low, high = (
        _SOFT_TISSUE_HU if unit == "HU" or not known.size else np.percentile(known, (0.5, 99.9))
    )
    removed = np.nan_to_num(before - after)
    reach = float(np.percentile(np.abs(removed), 99.5)) or (high - low) / 100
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
