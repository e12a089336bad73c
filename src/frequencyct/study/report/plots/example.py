"""The slice that a figure shows."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from scipy.ndimage import gaussian_filter

from frequencyct.evaluation.metrics import SOFT_WINDOW, window_name
from frequencyct.evaluation.regions import Square
from frequencyct.io.scanfile import read_scan
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan
from frequencyct.study.report.cells import NOISE
from frequencyct.study.stages.case_files import Reference, read_images, read_reference


@dataclass
class Example:
    """The first scored slice of a case, from the files that the workflow names."""

    dataset: str
    case: str
    noise: str
    dose: float | None
    budget: str
    files: dict[str, str]
    images: dict[str, str]
    labels: dict[str, str]
    regions: dict[str, Any] | None
    figure: dict[str, Any]
    """The config's key of that name."""

    @cached_property
    def known(self) -> Reference:
        return read_reference(Path(self.files["reference"]))

    @cached_property
    def scan(self) -> Scan:
        return read_scan(Path(self.files["scan"]), self.known.indices[:1])

    @property
    def noisy(self) -> Array:
        return self.scan.sinogram[0]

    @cached_property
    def clean(self) -> Array:
        """The noise-free sinogram if the noise was simulated, or else a smoothed noisy one."""
        if self.noise != "simulated":
            return gaussian_filter(self.noisy, 1.5)
        return read_scan(Path(self.files["prepared"]), self.known.indices[:1]).sinogram[0]

    @property
    def clean_name(self) -> str:
        return "Noise-free" if self.noise == "simulated" else "Smoothed"

    @cached_property
    def reference(self) -> Array | None:
        return None if self.known.image is None else self.known.image[0]

    def image(self, name: str) -> Array:
        return read_images(Path(self.images[name]), self.known)[0]

    def leave_out_padding(self, axes: Axes) -> None:
        """Limit a picture of a whole image to the part that is scored."""
        rows, columns = self.known.crop(np.indices(self.known.scan_shape[1:]))
        axes.set_xlim(columns.min() - 0.5, columns.max() + 0.5)
        axes.set_ylim(rows.max() + 0.5, rows.min() - 0.5)

    @property
    def squares(self) -> list[Square]:
        return self.known.squares(0, self.regions)

    @cached_property
    def window(self) -> tuple[float, float]:
        if chosen := self.figure.get("window"):
            return chosen[0], chosen[1]
        if self.known.in_hu:
            return SOFT_WINDOW
        return 0.0, float(np.quantile(self.image("fbp"), 0.999))

    @property
    def window_name(self) -> str:
        low, high = self.window
        return window_name(self.window) if self.known.in_hu else f"[{low:.2g}, {high:.2g}] /mm"

    @property
    def title(self) -> str:
        dose = f", {100 * self.dose:g}% dose" if self.dose else ""
        return f"{self.dataset}, {self.case}: noise {NOISE[self.noise]}{dose}"


def outline(axes: Axes, square: Square, pixels: int, colour: Any) -> None:
    rows, columns = square.slices(pixels)
    side = rows.stop - rows.start
    corner = columns.start - 0.5, rows.start - 0.5
    axes.add_patch(Rectangle(corner, side, side, fill=False, edgecolor=colour, linewidth=0.8))
