"""The evidence of what a run did to a scan, and the few lines in which it is told."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from frequencyct.evaluation.change import STRUCTURE_LIMIT, Change, Pair
from frequencyct.physics.embedding import blank, crop, mark_padding
from frequencyct.physics.geometry import Array
from frequencyct.physics.preprocess.repairs import Repairs
from frequencyct.physics.units import AIR_HU
from frequencyct.pipeline.sources.base import Source
from frequencyct.scan import Scan

log = logging.getLogger(__name__)

Findings = tuple[Repairs, Sequence[float]]
"""One slice's repairs, and the values of its `Change`."""


def as_pair(scan: Scan, before: Array, after: Array) -> Pair:
    """Take a one-slice scan's finished images, without the pixels that hold no measurement."""
    air = np.float32(0 if scan.mu_water is None else AIR_HU)
    if scan.originals is None:
        return Pair(before - air, after - air)
    (unmeasured,) = map(blank, mark_padding(*scan.originals))
    return Pair(
        *(np.where(unmeasured, np.nan, crop(x, unmeasured.shape) - air) for x in (before, after))
    )


def measure_change(scan: Scan, before: Array, after: Array) -> Change:
    return as_pair(scan, before, after).change()


def amount(value: float, sign: str = "") -> str:
    """Write a number of any size with about three digits."""
    return f"{value:{sign}.1f}" if 10 <= abs(value) < 1e5 else f"{value:{sign}.3g}"


@dataclass(frozen=True)
class Evidence:
    """What a run did. Noise and shift are in the output's unit, and medians or means of slices."""

    slices: dict[int, Change] = field(repr=False)
    """The measures of each slice that shows an object, by its index in the input."""
    unit: str
    noise_before: float
    noise_after: float
    shift: float
    structure: float
    """The share of what was removed that is more than noise, from 0 to 1."""
    repairs: Repairs

    @classmethod
    def of(cls, source: Source, indices: Sequence[int], findings: Iterable[Findings]) -> Self:
        repairs, measures = zip(*findings, strict=True)
        step = source.volume.scale.step if source.volume else 1.0
        table = np.array(measures) * Change(step, step, step, step, 1)
        slices = {
            index: Change(*row.tolist())
            for index, row in zip(indices, table, strict=True)
            if np.isfinite(row).all()
        }
        each = Change(*np.transpose([*slices.values()] or [Change()]))
        return cls(
            slices,
            "" if source.unit == "as the input" else source.unit,
            noise_before=float(np.median(each.noise_before)),
            noise_after=float(np.median(each.noise_after)),
            shift=float(np.mean(each.shift)),
            structure=float(np.mean(each.structure)),
            repairs=Repairs.total(repairs),
        )

    @property
    def flagged(self) -> list[int]:
        """The slices from which too much structure was removed, starting with the worst."""
        shares = {index: change.structure for index, change in self.slices.items()}
        return sorted((i for i in shares if shares[i] > STRUCTURE_LIMIT), key=lambda i: -shares[i])

    def lines(self) -> dict[str, str]:
        """Return a sentence for each subject."""
        repairs = {"repairs": str(self.repairs) or "none"}
        if not self.slices:
            return {"noise": "not measured, since no slice shows an object large enough", **repairs}
        unit = f" {self.unit}" if self.unit else ""
        noise = f"{amount(self.noise_before)}{unit} before, {amount(self.noise_after)}{unit} after"
        if not any(change.removed for change in self.slices.values()):
            noise += "; the images are unchanged"
        structure = f"{self.structure:.0%} (low; the limit is {STRUCTURE_LIMIT:.0%})"
        if flagged := self.flagged:
            worst = f"up to {self.slices[flagged[0]].structure:.0%}, in slice {flagged[0]}"
            structure = (
                f"{self.structure:.0%} (HIGH in {len(flagged)} of {len(self.slices)} slices, "
                f"{worst}); edges or detail may be lost, so look at the difference"
            )
        shift = f"{self.shift:+.2f} HU" if self.unit == "HU" else f"{amount(self.shift, '+')}{unit}"
        return {
            "noise": noise,
            "shift in mean value": shift,
            "structure in the removed part": structure,
            **repairs,
        }

    def tell(self) -> None:
        """Log those lines. Repairs and lost structure are warnings."""
        grave = {"repairs": any(self.repairs), "structure in the removed part": self.flagged}
        for subject, text in self.lines().items():
            log.log(
                logging.WARNING if grave.get(subject) else logging.INFO, "%s: %s", subject, text
            )
