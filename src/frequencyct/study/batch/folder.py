"""Sorting a folder's entries into a batch's inputs, so that none of them goes unnoticed."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pydicom.misc import is_dicom

from frequencyct.io.images.dicom_files import StoredFile, members
from frequencyct.io.linked import linked_files
from frequencyct.io.projections.folders import holds_fields
from frequencyct.io.projections.formats import open_projections
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.io.stored import by_name, in_numerical_order, tiff_files
from frequencyct.io.unread import unread_format
from frequencyct.scan import InputError
from frequencyct.study.batch.config import Batch, InputRow
from frequencyct.study.batch.given import Input, digest
from frequencyct.study.batch.series import loose_series
from frequencyct.study.datasets.private_paths import geometry_names

_GEOMETRY = (".yaml", ".yml")
_NOTES = (
    *(*_GEOMETRY, ".json", ".xml", ".ini", ".db", ".log", ".txt", ".md"),
    *(".pdf", ".html", ".docx", ".csv", ".tsv", ".xlsx"),
)
_SUFFIX = re.compile(r"(\.[a-z]\w{0,3})?(\.gz)?$", re.IGNORECASE)
_LEAST_FRAMES = 100


def stem(path: Path) -> str:
    return path.name if path.is_dir() else _SUFFIX.sub("", path.name)


def folder_inputs(folder: Path, batch: Batch) -> tuple[list[Input], Counter[str]]:
    """Return a folder's inputs, and a count of its other files by what they are."""
    visible = (x for x in folder.iterdir() if not x.name.startswith((".", "__MACOSX")))
    entries = in_numerical_order(visible)
    notes = {x for x in entries if x.suffix.lower() in _NOTES and not x.is_dir()}
    entries = [entry for entry in entries if entry not in notes]

    scans = _tiff_scans(folder, entries, batch)
    taken = {member for scan in scans for member in scan.members}
    entries = [entry for entry in entries if entry not in taken]

    series, others, taken = _dicom_series(folder, entries)
    plain = [_entry(entry) for entry in entries if entry not in taken]

    data = {file.resolve() for given in plain for file in _data_of(given.row, batch)}
    inputs = [given for given in plain if _stands_alone(given.row.path, data)]
    others["a file that belongs to another input"] = len(plain) - len(inputs)
    notes -= {given.row.geometry for given in inputs}
    others["a note, a table or a geometry file"] = len(notes)
    return [*scans, *series, *inputs], +others


def _entry(entry: Path) -> Input:
    beside = (entry.with_name(stem(entry) + suffix) for suffix in _GEOMETRY)
    return Input(InputRow(path=entry, geometry=next(filter(Path.is_file, beside), None)))


def _stands_alone(entry: Path, data: set[Path]) -> bool:
    """A file that another refers to is a part of that one, unless it is a whole scan itself."""
    if entry.resolve() not in data:
        return True
    with suppress(InputError, OSError):
        return bool(open_projections(entry, Setup()))
    return False


def _data_of(row: InputRow, batch: Batch) -> list[Path]:
    """List the other files that an input's header or its geometry file refers to."""
    files = linked_files(row.path)
    if geometry := row.geometry or batch.geometry:
        with suppress(InputError, OSError):  # Its job will say what is wrong.
            files += geometry_names({"path": row.path, "geometry": geometry})
    return files


def _tiff_scans(folder: Path, entries: list[Path], batch: Batch) -> list[Input]:
    """Many numbered TIFF files are the slices of one volume, or the frames of one scan."""
    files = tiff_files(folder)
    groups = [group for group in by_name(files) if len(group) >= _LEAST_FRAMES]
    row = InputRow(path=folder)
    if batch.volume:
        return [
            Input(
                row,
                members=tuple(group),
                identity=digest(folder, re.sub(r"\d+", "", group[0].stem.lower())),
                trace=group[0] if len(groups) > 1 else None,
            )
            for group in groups
        ]
    if not groups:
        return []
    named = {path.resolve() for path in _data_of(row, batch)}
    wanted = {*files, *named, *(path.parent for path in named)}
    own = (x for x in entries if x in wanted or holds_fields(x) or unread_format(x))
    return [Input(row, members=tuple(own))]


def _dicom_series(folder: Path, entries: list[Path]) -> tuple[list[Input], Counter[str], set[Path]]:
    """Find the series whose files lie in the folder itself, and then in its inner folders too.

    Also return a count of the files that are in no series, and the entries that were searched.
    """
    loose = [entry for entry in entries if _is_dicom(entry)]
    if not loose:
        return [], Counter(), set()
    files = [StoredFile(str(entry), entry.stat().st_size) for entry in loose]
    searched = set(loose)
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink() and any(map(_is_dicom, entry.rglob("*"))):
            with suppress(InputError, OSError):  # It is then an input, whose job will say why.
                files += members(entry)
                searched.add(entry)
    inputs, others = loose_series(folder, files)
    return inputs, Counter(others.values()), searched


def _is_dicom(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and (path.suffix.lower() == ".dcm" or is_dicom(path))
    return False
