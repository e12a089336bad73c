"""Identifying the slice that a DICOM file holds, from the file's first few kilobytes."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydicom.filereader import read_partial
from pydicom.tag import Tag

_LAST_NEEDED = Tag("ImageOrientationPatient")


class Instance(NamedTuple):
    uid: str
    series_uid: str
    number: int | None
    z_mm: float | None
    """The slice's position along the z axis, or None if it is not an axial slice."""


def identify(file: BinaryIO) -> Instance | None:
    """Identify a slice. Return None if the file is not DICOM, or ends before the needed tags."""
    beyond = []

    def enough(tag: int, vr: str | None, length: int) -> bool:
        beyond.append(tag > _LAST_NEEDED)
        return beyond[-1]

    try:
        header = read_partial(file, enough)
        if not any(beyond):
            return None
        position = header.get("ImagePositionPatient")
        cosines = header.get("ImageOrientationPatient")
        axial = position and cosines and max(abs(cosines[2]), abs(cosines[5])) < 0.7
        number = header.get("InstanceNumber")
        return Instance(
            str(header.SOPInstanceUID),
            str(header.SeriesInstanceUID),
            None if number is None else int(number),
            float(position[2]) if axial else None,
        )
    except Exception:  # pydicom raises many kinds of error for a truncated header.
        return None


def identify_file(path: Path) -> Instance | None:
    with path.open("rb") as file:
        return identify(file)


def instances_under(folder: Path) -> Iterator[tuple[Instance, Path]]:
    """Yield every DICOM file in a folder and its subfolders, whatever the file's name."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and (instance := identify_file(path)):
            yield instance, path
