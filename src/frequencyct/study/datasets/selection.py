"""Choosing the patients of a data set, and the slices of each patient, that a study uses."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError
from frequencyct.study.datasets import columns
from frequencyct.study.datasets.base import Split
from frequencyct.study.datasets.user_tables import read_table

Slices = Annotated[int, Field(ge=1, le=200)]
Neighbours = Annotated[int, Field(ge=0, le=8)]
Patients = dict[Split, Annotated[int, Field(ge=0)]]


class Pin(BaseModel):
    split: Annotated[Split, columns.AnyCase]
    patient: columns.Patient


def read_pins[PinT: Pin](
    table: Path, model: type[PinT], patients: Patients | None
) -> dict[int, PinT]:
    """Read a table of pinned patients, and return its rows by line number.

    If `patients` is given, only that many rows of each split are kept, from the top of the table.
    """
    rows = read_table(table, model)
    columns.require_unique(table, "patient", ((line, row.patient) for line, row in rows.items()))
    if patients is None:
        return rows
    seen: Counter[str] = Counter()
    taken = {}
    for line, row in rows.items():
        seen[row.split] += 1
        if seen[row.split] <= patients.get(row.split, 0):
            taken[line] = row
    for split, count in patients.items():
        if count > seen[split]:
            raise InputError(f"{table}: it has {seen[split]} {split} patients, not {count}")
    return taken


def choose_slices(count: int, slices: int, neighbours: int = 0) -> tuple[list[int], list[int]]:
    """Return the indices of the slices to score, and of those together with their neighbours.

    The series of `count` slices is cut into `slices` equal parts, and the middle of each is scored.
    """
    parts = min(slices, count)
    scored = [(2 * part + 1) * count // (2 * parts) for part in range(parts)]
    near = {index + step for index in scored for step in range(-neighbours, neighbours + 1)}
    return scored, sorted(index for index in near if 0 <= index < count)


class Chosen(NamedTuple):
    """The chosen slices' files, one per slice, and the slice numbers that `Prepared` needs."""

    files: list[Path]
    numbers: tuple[int, ...]
    scored: tuple[int, ...]


def read_slices(files: Sequence[Path]) -> tuple[Array, float]:
    """Return the images in HU as (slice, row, column), in the order given, and the pixel size."""
    from frequencyct.io.images.formats import open_images

    volumes = [open_images(file) for file in files]
    first = volumes[0]
    for volume in volumes:
        volume.require_hu()
        if len(volume) != 1:
            raise InputError(f"{volume.path}: holds {len(volume)} slices, where one was expected")
        if volume.shape != first.shape or abs(volume.pixel_mm - first.pixel_mm) > 1e-3:
            raise InputError(f"{volume.path} and {first.path} differ in matrix or pixel size")
    return np.concatenate([volume.read([0]) for volume in volumes]), first.pixel_mm


def header_window(file: Path) -> tuple[float, float] | None:
    """Return the centre and width of a DICOM file's first display window, if it is usable."""
    from pydicom import dcmread

    from frequencyct.io.images.dicom_headers import display_window

    return display_window(dcmread(file, stop_before_pixels=True, force=True))
