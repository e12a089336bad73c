"""The report's two charts, as SVG."""

import io

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from frequencyct.evaluation.change import STRUCTURE_LIMIT, Change
from frequencyct.evaluation.regions import noise_power_spectrum, radial_profile
from frequencyct.pipeline.evidence import Evidence

_BEFORE, _AFTER, _REMOVED = "#0173b2", "#d55e00", "#555555"


def _svg(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    return content.getvalue()


def along_the_scan(evidence: Evidence) -> bytes:
    indices, each = list(evidence.slices), Change(*np.transpose(list(evidence.slices.values())))
    figure, style = Figure((6, 4), layout="constrained"), ".-" if len(indices) < 100 else "-"
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    top.plot(indices, each.noise_before, style, color=_BEFORE, label="Before")
    top.plot(indices, each.noise_after, style, color=_AFTER, label="After")
    top.set(ylabel=f"Noise ({evidence.unit or 'the input’s unit'})")
    top.set_ylim(0, 1.1 * max(np.max(each[:2]), 1e-12))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    bottom.plot(indices, 100 * np.asarray(each.structure), style, color=_REMOVED, clip_on=False)
    bottom.axhline(100 * STRUCTURE_LIMIT, color=_REMOVED, linestyle=":", linewidth=1)
    bottom.set(xlabel="Slice", ylabel="Structure (%)", ylim=(0, None))
    bottom.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _svg(figure)


def spectra(before: np.ndarray, after: np.ndarray, unit: str, pixel_mm: float | None) -> bytes:
    """Draw the noise power spectra of flat patches (patch, row, column)."""
    figure, length = Figure((6, 4), layout="constrained"), "mm" if pixel_mm else "pixel"
    axes = figure.subplots()
    for label, patches, colour, line in (
        ("Before", before, _BEFORE, "-"),
        ("After", after, _AFTER, "-"),
        ("Removed", before - after, _REMOVED, "--"),
    ):
        spectrum = noise_power_spectrum(patches, pixel_mm or 1)
        axes.plot(*radial_profile(spectrum, pixel_mm or 1), line, color=colour, label=label)
    power = f"Noise power (HU² {length}²)" if unit == "HU" else "Noise power"
    axes.set(
        xlabel=f"Frequency (cycles per {length})", ylabel=power, xlim=(0, None), ylim=(0, None)
    )
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return _svg(figure)
