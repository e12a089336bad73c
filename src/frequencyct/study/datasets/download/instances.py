"""Which slice a DICOM file holds, from the first few kilobytes of it."""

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
    """None unless it is an axial slice."""


def identify(file: BinaryIO) -> Instance | None:
    """None if this is not DICOM, or if it ends before all that is needed."""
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
    except Exception:  # pydicom has no one error for a header that is cut short.
        return None


def identify_file(path: Path) -> Instance | None:
    with path.open("rb") as file:
        return identify(file)


def instances_under(folder: Path) -> Iterator[tuple[Instance, Path]]:
    """Every DICOM file at any depth, whatever its name."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and (instance := identify_file(path)):
            yield instance, path
