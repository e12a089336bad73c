"""A user's own images or projections, listed in a table.

Paths can hold patients' names. So they stay in that table: a case gets a pseudonym, the workflow
is told of no input file, and a message names the table's line in place of the path.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from frequencyct.evaluation.held_out import hold_out
from frequencyct.physics.embedding import embed, mark_padding
from frequencyct.scan import InputError, derive_seed
from frequencyct.study.datasets import columns
from frequencyct.study.datasets.base import (
    Case,
    Credit,
    Dataset,
    NoiseOrigin,
    Prepared,
    Site,
    Split,
    from_full_dose,
)
from frequencyct.study.datasets.pairs import from_low_dose
from frequencyct.study.datasets.private_paths import file_facts, redacted
from frequencyct.study.datasets.selection import Neighbours, Slices, choose_slices
from frequencyct.study.datasets.user_tables import read_table

if TYPE_CHECKING:
    from frequencyct.pipeline.sources.base import Source


class ScanRow(BaseModel):
    # Unknown columns are refused: only `path` is required, so a misspelt one would go unnoticed.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    path: Path
    series: columns.SeriesChoice | None = None
    geometry: Path | None = None
    reference: Path | None = None
    reference_series: columns.SeriesChoice | None = None
    patient: columns.Text | None = None
    split: Annotated[Split, columns.AnyCase] = "test"
    notes: str = ""

    def paths(self) -> dict[str, Path]:
        return {name: value for name, value in self if isinstance(value, Path)}


class OwnFiles(Dataset):
    """A data set of the user's own scans, with one scan per row of a table.

    The paths in the table are relative to the table's folder.
    """

    source: Literal["files"]
    table: Path
    noise: NoiseOrigin
    """Where the noise comes from.

    It is `simulated` from full-dose images, `supplied` in low-dose images, or `measured`.
    """
    dose: float | None = Field(None, gt=0, le=1)
    """The dose of supplied or measured scans, as a fraction of the full dose."""
    hold_out: int | None = Field(None, ge=2)
    """For projections without a reference: methods get one view in this many, and are scored
    against the FBP of all the others."""
    slices: Slices = 4
    neighbours: Neighbours = 0
    pseudonym: str = Field("case", pattern=r"^[A-Za-z][A-Za-z0-9_]{0,29}$")
    """The prefix of pseudonyms: patients are called case-01, case-02... in the table's order."""

    def noise_origin(self) -> NoiseOrigin:
        return self.noise

    def credits(self) -> list[Credit]:
        return [Credit("The study's own scans", "not public", "none")]

    def cases(self, site: Site) -> list[Case]:
        if self.noise == "simulated" and self.dose:
            raise InputError(f"{self.table}: simulated noise takes the study's doses, not a dose")
        groups: dict[object, list[int]] = {}
        for line, row in self._rows.items():
            groups.setdefault(row.patient.casefold() if row.patient else line, []).append(line)
        cases = []
        for number, lines in enumerate(groups.values(), 1):
            patient, split = f"{self.pseudonym}-{number:02d}", self._rows[lines[0]].split
            for place, line in enumerate(lines, 1):
                with self._unnamed(line):
                    if self._rows[line].split != split:
                        raise InputError(f"its patient is in another split on line {lines[0]}")
                    spec = {"row": list(self._rows).index(line), "files": self._stamp(line)}
                name = patient if len(lines) == 1 else f"{patient}-{place}"
                cases.append(Case(name, patient, split, self.neighbours > 0, self.dose, spec))
        return cases

    def prepare(self, case: Case, site: Site) -> Prepared:
        from frequencyct.pipeline.sources.opening import open_input

        line, row = list(self._rows.items())[case.spec["row"]]
        with self._unnamed(line):
            source = open_input(row.path, row.series, row.geometry)
            if self.neighbours and len(source) < 2:
                raise InputError("it has one slice, so the data set needs `neighbours: 0`")
            scored, numbers = map(tuple, choose_slices(len(source), self.slices, self.neighbours))
            if source.volume is None:
                return self._from_projections(source, row, numbers, scored)
            if self.hold_out:
                raise InputError("hold_out needs projections, and this holds images")
            source.volume.require_hu()
            originals = source.volume.originals(numbers)
            if self.noise == "simulated":
                # The grid is enlarged to cover the image's corners, and the detector gains
                # channels in proportion, at the same pitch.
                grid = embed(mark_padding(*originals))
                channels = round(site.protocol.channels * grid.shape[-1] / max(source.shape))
                protocol = site.protocol.model_copy(update={"channels": channels})
                wider = site.model_copy(update={"protocol": protocol})
                prepared = from_full_dose(grid, source.pixel_mm, wider, numbers, scored)
                return prepared._replace(field_of_view=source.shape)
            full = None
            if row.reference:
                twin = open_input(row.reference, row.reference_series)
                _check_pair(source, twin)
                assert twin.volume is not None
                twin.volume.require_hu()
                full = mark_padding(*twin.volume.originals(numbers))
            return from_low_dose(originals, full, source.pixel_mm, numbers, scored)

    def _from_projections(
        self, source: "Source", row: ScanRow, numbers: tuple[int, ...], scored: tuple[int, ...]
    ) -> Prepared:
        from frequencyct.pipeline.sources.opening import open_input

        if self.noise == "simulated":
            raise InputError("noise is simulated from images, and this holds projections")
        scan = replace(source.scan(numbers), numbers=numbers)
        if scan.noise is None:
            raise InputError("it is a noise-free scan")
        if self.hold_out:
            return Prepared(*hold_out(scan, self.hold_out), scored)
        if row.reference is None:
            return Prepared(scan, None, scored)
        twin = open_input(row.reference, row.reference_series, row.geometry)
        _check_pair(source, twin)
        full = twin.scan(numbers)
        return Prepared(scan, scan.in_units(full.reconstruction()), scored)

    @cached_property
    def _rows(self) -> dict[int, ScanRow]:
        rows, seen = {}, dict[object, int]()
        for line, row in read_table(self.table, ScanRow).items():
            beside = {k: self.table.parent / v.expanduser() for k, v in row.paths().items()}
            row = row.model_copy(update={name: path.resolve() for name, path in beside.items()})
            if row.reference_series and not row.reference:
                row = row.model_copy(update={"reference": row.path})
            fault = None
            if (first := seen.setdefault((row.path, row.series), line)) != line:
                fault = f"the same scan is on line {first}"
            elif row.reference and self.noise == "simulated":
                fault = "with simulated noise, the scan is its own reference"
            elif row.reference and self.hold_out:
                fault = "with hold_out, the scan's other views are its reference"
            elif (row.reference, row.reference_series) == (row.path, row.series):
                fault = "the reference is the scan itself"
            if fault:
                raise InputError(f"{self.table}, line {line}: {fault}")
            rows[line] = row
        return rows

    def _stamp(self, line: int) -> str:
        """Return a digest that changes with the row or any of its files, and reveals neither."""
        row = self._rows[line]
        return f"{derive_seed(row.series, row.reference_series, file_facts(row.paths())):016x}"

    @contextmanager
    def _unnamed(self, line: int) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            cause = redacted(str(error), self._rows[line].paths())
            raise InputError(f"{self.table}, line {line}: {cause}") from None


def _check_pair(source: "Source", twin: "Source") -> None:
    if (source.volume is None) != (twin.volume is None):
        raise InputError("a scan and its reference must both be images, or both projections")
    sizes = [(len(each), *each.shape, round(each.pixel_mm, 3)) for each in (source, twin)]
    if sizes[0] != sizes[1]:
        raise InputError(
            f"the scan has (slices, rows, columns, mm) {sizes[0]}, but its reference {sizes[1]}"
        )
    if source.volume and twin.volume:
        try:
            places = source.volume.affine(), twin.volume.affine()
        except InputError:  # Unevenly spaced slices have no affine.
            return
        if not np.allclose(*places, atol=0.05):
            raise InputError("the scan and its reference differ in position or orientation")
