"""Listing a batch's inputs, and naming them."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from frequencyct.io.limits import check_size
from frequencyct.io.stored import by_name, in_numerical_order, tiff_files
from frequencyct.scan import InputError, derive_seed
from frequencyct.study.batch.config import Batch, InputRow, Reading, plain_name
from frequencyct.study.datasets.private_paths import file_facts
from frequencyct.study.datasets.user_tables import read_table

MAX_INPUTS = 10_000
MARK = ".frequencyct-batch"
"""This file says that a folder's contents are a batch's own, which it may replace."""
_GEOMETRY = (".yaml", ".yml")
_COMPANIONS = (*_GEOMETRY, ".json", ".txt", ".md", ".csv", ".tsv", ".log", ".raw", ".zraw")
_TABLES = (".csv", ".tsv", ".txt")
_SUFFIX = re.compile(r"(\.[a-z]\w{0,3})?(\.gz)?$", re.IGNORECASE)


class Input(NamedTuple):
    line: int | None
    """Its line in the table, if there is one."""
    row: InputRow

    def stamp(self) -> str:
        """Return a digest that changes with the row or any of its files, and reveals neither."""
        facts = []
        with suppress(InputError, OSError):  # Its job will say what is wrong.
            facts = file_facts(self.row.paths())
        return f"{derive_seed(self.row.model_dump(exclude={'notes'}), facts):016x}"


def list_inputs(batch: Batch) -> dict[str, Input]:
    """Return the inputs by the names of their results."""
    place = batch.inputs.resolve()
    if place.is_dir():
        found = [Input(None, row) for row in _in_folder(place)]
    elif place.suffix.lower() in _TABLES:
        found = [Input(line, row) for line, row in read_table(place, InputRow).items()]
    elif place.exists():
        found = [Input(None, InputRow(path=place))]
    else:
        raise InputError(f"{batch.inputs}: no such file or folder")
    if not found:
        raise InputError(f"{batch.inputs}: the folder holds no inputs")
    check_size(batch.inputs, "inputs", len(found), MAX_INPUTS)
    found = [Input(line, _completed(row, batch, place.parent)) for line, row in found]
    _check_apart(batch, found)
    return _by_name(found, batch)


def _in_folder(folder: Path) -> list[InputRow]:
    """Each entry is an input. So is each DICOM series that lies in the folder itself."""
    from frequencyct.io.images.dicom_series import find_series

    entries = in_numerical_order(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith((".", "__MACOSX")) and entry.suffix.lower() not in _COMPANIONS
    )
    if any(len(group) >= 100 for group in by_name(tiff_files(folder))):
        return [InputRow(path=folder)]  # These are the frames or the slices of one scan.
    loose = [entry for entry in entries if _is_dicom(entry)]
    rows = []
    for entry in in_numerical_order({*entries} - {*loose}):
        beside = (entry.with_name(_stem(entry) + suffix) for suffix in _GEOMETRY)
        rows.append(InputRow(path=entry, geometry=next(filter(Path.is_file, beside), None)))
    if not loose:
        return rows
    # The search for series goes through the folders inside this one as well.
    rows = [
        row for row in rows if not (row.path.is_dir() and any(map(_is_dicom, row.path.rglob("*"))))
    ]
    try:
        return [*(InputRow(path=folder, series=key) for key in find_series(folder)), *rows]
    except InputError:  # Its job will say what is wrong.
        return [InputRow(path=folder), *rows]


def _is_dicom(path: Path) -> bool:
    from pydicom.misc import is_dicom

    with suppress(OSError):
        return path.is_file() and (path.suffix.lower() == ".dcm" or is_dicom(path))
    return False


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else _SUFFIX.sub("", path.name)


def _completed(row: InputRow, batch: Batch, home: Path) -> InputRow:
    """Make a row's paths absolute, and give it the config's options where it has none."""
    own = {key: (home / path).resolve() for key, path in row.paths().items()}
    given = {key for key in row.model_fields_set if getattr(row, key) is not None}
    shared = {key: getattr(batch, key) for key in Reading.model_fields.keys() - given}
    if shared.get("geometry"):
        shared["geometry"] = shared["geometry"].resolve()
    return row.model_copy(update=shared | own)


def _check_apart(batch: Batch, found: list[Input]) -> None:
    """The workflow replaces what lies in the results' folder, so no input may."""
    results = batch.results.resolve()
    places = [path for one in found for path in one.row.paths().values()]
    places += [path.resolve() for path in (batch.inputs, batch.model) if path]
    if any(path.is_relative_to(results) or results.is_relative_to(path) for path in places):
        raise InputError(
            f"{batch.results}: the results and the inputs must lie in separate folders"
        )
    taken = any((results / name).exists() for name in ("denoised", "inputs", "work", "summary.csv"))
    if taken and not (results / MARK).exists():
        raise InputError(
            f"{batch.results}: it holds files that a batch would replace; name a new folder"
        )


def _by_name(found: list[Input], batch: Batch) -> dict[str, Input]:
    """A name depends on its own input alone, so that adding another reruns nothing."""

    def code(row: InputRow) -> str:
        return f"{derive_seed(row.path, row.series):016x}"[-8:]

    def own(row: InputRow) -> str:
        if row.name or batch.names == "pseudonyms":
            return row.name or f"scan-{code(row)}"
        return plain_name(f"{_stem(row.path)} {row.series or ''}")

    counts, named = Counter(own(one.row).lower() for one in found), dict[str, Input]()
    for one in found:
        name = own(one.row) + f"-{code(one.row)}" * (counts[own(one.row).lower()] > 1)
        if (first := named.setdefault(name, one)) is not one:
            where = (
                f", line {one.line}: the same input is on line {first.line}"
                if one.line
                else ": two of its entries are links to one input"
            )
            raise InputError(f"{batch.inputs}{where}")
    return named
