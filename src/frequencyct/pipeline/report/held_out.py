"""Scoring a method on views of the user's own scan that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

from frequencyct.evaluation.held_out import gaussian_rivals, hold_out
from frequencyct.evaluation.metrics import FULL_WINDOW, fidelity
from frequencyct.io.progress import FinishedSlice
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.sources.base import Source
from frequencyct.pipeline.sources.scans import HeldScan


class HeldOut(NamedTuple):
    slice: int
    views: int
    """The number of views that the method was given."""
    window: str
    psnr: Sequence[tuple[str, float]]
    """The name and the PSNR of plain FBP, of the best Gaussian filter, and of the method."""


def score_held_out(runner: Runner, source: Source, index: int) -> HeldOut:
    """Fit and apply a method anew, to every second view of a slice, and score it on the others.

    No earlier fit is used, since it has seen those others. InputError says why it cannot be done.
    """
    reach = int(runner.method.needs_neighbours)
    indices = range(max(index - reach, 0), min(index + reach + 1, len(source)))
    kept, references = hold_out(source.scan(indices), 2)
    place, finished = indices.index(index), dict[int, FinishedSlice]()
    runner.run(HeldScan(kept), finished, indices=[place])
    reference, in_hu = references[place], kept.mu_water is not None
    plain = kept.in_units(kept.take([place]).reconstruction()[0])
    best = min(gaussian_rivals(plain), key=lambda image: _error(image, reference, in_hu))
    names = "Plain FBP", "The best Gaussian filter", runner.method.label
    scores = [fidelity(image, reference, in_hu) for image in (plain, best, finished[place].image)]
    psnr = [(name, score["psnr"]) for name, score in zip(names, scores, strict=True)]
    return HeldOut(index, kept.geometry.views, scores[0]["window"], psnr)


def _error(image: Array, reference: Array, in_hu: bool) -> float:
    ends = FULL_WINDOW if in_hu else (None, None)
    return float(((image.clip(*ends) - reference.clip(*ends)) ** 2).mean())
