"""Choosing the slices that a shared fit learns from."""

import numpy as np

from frequencyct.bars import bar
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.sources.base import Source, spread_out
from frequencyct.scan import Scan

_MOST_SLICES, _RUN_LENGTH = 16, 4
_SAMPLE_BYTES = 2**29
_SAMPLE_PIXELS = 2**24
"""Single slices with this many pixels in all hold more than a fit has time to look at."""
_MOST_SURVEYED, _SURVEY_BYTES = 512, 2**31
_EMPTY = 0.05
"""A slice holds no sample if it has less than this share of the fullest slice's attenuation."""


def _describe(data: Array) -> tuple[float, float, float]:
    """Return how much a slice holds, how noisy it is, and how dense its densest part is."""
    step = max(min(data.shape) // 256, 2)
    rows = data[:-2:step] - 2 * data[1:-1:step] + data[2::step]
    fine = np.abs(np.diff(rows, 2, 1)[:, ::step])
    varying = fine[fine > 0]
    return float(data.mean()), float(np.median(varying)) if varying.size else 0.0, float(data.max())


def choose_slices(described: np.ndarray, count: int) -> list[int]:
    """Choose up to `count` rows of (slice, trait), in order, among the slices that hold something.

    Half are spread evenly. Each of the others is the slice least like any that is chosen so far.
    """
    content = described[:, 0]
    filled = np.flatnonzero(content >= min(_EMPTY * content.max(), content.max()))
    if len(filled) <= count:
        return filled.tolist()
    traits = described[filled].clip(0)
    traits = np.log(traits + 0.01 * np.median(traits, 0) + 1e-30)
    chosen = spread_out(len(filled), max(count // 2, 1))
    while len(chosen) < count:
        unlikeness = np.abs(traits[:, None] - traits[chosen]).max(2).min(1)
        unlikeness[chosen] = -1
        chosen.append(int(unlikeness.argmax()))
    return filled[sorted(chosen)].tolist()


def training_sample(source: Source, adjacent: bool) -> list[Scan]:
    """Take a few slices that span what the input holds: its sample, its noise and its metal.

    With `adjacent`, they come in short runs of neighbours.
    """
    total, slice_bytes = len(source), 4 * source.geometry.views * source.geometry.channels
    count = int(np.clip(_SAMPLE_BYTES // slice_bytes, _RUN_LENGTH, _MOST_SLICES))
    if not adjacent:
        count = min(count, max(_SAMPLE_PIXELS // source.geometry.pixels**2, _RUN_LENGTH))
    if total == 1 or (adjacent and total <= count):
        return [source.scan(range(total))]
    surveyed = spread_out(total, int(np.clip(_SURVEY_BYTES // slice_bytes, count, _MOST_SURVEYED)))
    source.expect(surveyed)
    described = np.array(
        [_describe(source.glance(index)) for index in bar(surveyed, "survey", "slice", delay=2)]
    )
    length = _RUN_LENGTH if adjacent else 1
    middles = [surveyed[place] for place in choose_slices(described, count // length)]
    starts = np.clip(np.subtract(middles, length // 2), 0, total - length)
    chosen = np.unique(starts[:, None] + np.arange(length))
    source.expect(chosen.tolist())
    runs = np.split(chosen, 1 + np.flatnonzero(np.diff(chosen) > adjacent))
    return [source.scan(run.tolist()) for run in runs]
