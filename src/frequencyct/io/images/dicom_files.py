"""Finding and opening DICOM files in a folder or a zip archive, without quoting what they hold."""

import logging
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, cast

from frequencyct.io.limits import MAX_FILE_BYTES, MAX_FILES, check_size
from frequencyct.io.paths import exists
from frequencyct.io.zips import check_compression
from frequencyct.scan import InputError

_MAX_RATIO = 200  # CT images compress to about half their size.
_HARMLESS_BYTES = 2**28


class StoredFile(NamedTuple):
    """A file on disk, or inside an archive."""

    name: str
    size: int
    archive: zipfile.ZipFile | None = None

    def __str__(self) -> str:
        return f"{self.archive.filename}: {self.name!r}" if self.archive else self.name

    def open(self) -> BinaryIO:
        if self.archive:
            return cast(BinaryIO, self.archive.open(self.name))
        return Path(self.name).open("rb")

    def open_for_seeking(self) -> BinaryIO:
        """Open the file for random access, unpacking an archive member to a temporary file.

        Seeking backwards in the archive itself would unpack the member again each time.
        """
        if not self.archive:
            return self.open()
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        with self.open() as packed:
            shutil.copyfileobj(packed, copy)
        return copy


@contextmanager
def dicom_errors(
    name: object, cause: str = "the DICOM file is truncated or damaged"
) -> Iterator[None]:
    """Keep pydicom's warnings, log lines and errors, which quote values, away from the user."""
    logger = logging.getLogger("pydicom")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # A damaged file can raise almost any type of exception.
        reason = error.strerror if isinstance(error, OSError) and error.errno else None
        raise InputError(f"{name}: {reason or cause}") from None
    finally:
        logger.setLevel(level)


def looks_like_dicom(start: bytes) -> bool:
    """Return whether a file looks like DICOM, judging by its first 132 bytes.

    They must end in the DICM marker, or start a data set with no preamble, as in old archives.
    """
    bare = start[:2] in (b"\x02\0", b"\x08\0") and start[3:4] == b"\0" and len(start) >= 132
    return start[128:132] == b"DICM" or bare


def members(path: Path) -> list[StoredFile]:
    """List the files in a folder or zip archive that are not hidden, or else the file itself."""
    if path.is_dir():
        return sorted(_in_folder(path))
    with dicom_errors(path), path.open("rb") as file:
        zipped = file.read(2) == b"PK"
    return _in_archive(path) if zipped else [StoredFile(str(path), path.stat().st_size)]


def _hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in parts)


def _in_folder(folder: Path) -> Iterator[StoredFile]:
    for count, file in enumerate(folder.rglob("*"), 1):
        check_size(folder, "files", count, MAX_FILES)
        if _hidden(file.relative_to(folder).parts):
            continue
        if file.is_file():
            yield StoredFile(str(file), file.stat().st_size)
        elif not exists(file):
            raise InputError(f"{file}: a link to a file that is missing")


def _in_archive(path: Path) -> list[StoredFile]:
    with dicom_errors(path, "the zip archive is truncated or damaged"):
        archive = zipfile.ZipFile(path)
    entries = archive.infolist()
    check_size(path, "files", len(entries), MAX_FILES)
    sizes = [entry.file_size for entry in entries]
    check_size(path, "bytes in one unpacked file", max(sizes, default=0), MAX_FILE_BYTES)
    if sum(sizes) > _HARMLESS_BYTES:
        check_size(path, "times its size unpacked", sum(sizes) // path.stat().st_size, _MAX_RATIO)
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError(f"{path}: the zip archive is encrypted; unpack it first")
    for entry in entries:
        check_compression(path, entry.compress_type)
    return [
        StoredFile(entry.filename, entry.file_size, archive)
        for entry in sorted(entries, key=lambda entry: entry.filename)
        if not entry.is_dir() and not _hidden(PurePosixPath(entry.filename).parts)
    ]
