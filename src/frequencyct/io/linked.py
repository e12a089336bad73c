"""Finding the other files in which a header keeps its data."""

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

import h5py

_ITK_HEADERS = (".mhd", ".nhdr", ".mha", ".nrrd")
_DATA_FILE = re.compile(rb"(?im)^(?:data ?file:|ElementDataFile *=) *(.+?)\s*$")
_HEADER_BYTES = 2**22


def linked_files(path: Path) -> list[Path]:
    """List the files that an NRRD, MetaImage or HDF5 file refers to, even those that are missing.

    A file that cannot be read refers to none. Its reader says what is wrong with it.
    """
    found: list[Path] = []
    visited = set()
    pending = [path]
    while pending:
        file = pending.pop()
        if file.is_file() and file.resolve() not in visited:
            visited.add(file.resolve())
            with suppress(OSError, KeyError, RuntimeError, ValueError):
                named = _named_by(file)
                found += named
                pending += named
    return [file for file in dict.fromkeys(found) if file.resolve() != path.resolve()]


def hdf5_place(home: Path, name: str, prefix_variable: str) -> Path:
    """Find a file that the HDF5 file `home` refers to, in the places where the library looks.

    For a missing file, return the first of those places.
    """
    given = Path(name)
    prefixes = os.environ.get(prefix_variable, "").replace("${ORIGIN}", str(home.parent))
    folders = [*filter(None, prefixes.split(":")), str(home.parent), "."]
    relative = given.name if given.is_absolute() else given
    places = [home.parent / given, *(Path(folder, relative) for folder in folders)]
    return next(filter(Path.is_file, places), places[0])


def _named_by(file: Path) -> list[Path]:
    if file.suffix.lower() in _ITK_HEADERS:
        return _named_by_itk(file)
    return _named_by_hdf5(file) if h5py.is_hdf5(file) else []


def _numbered(home: Path, pattern: str, number: str) -> list[Path]:
    """List the files that a name matches, in which the expression `number` stands for any."""
    wild = "*".join(map(glob.escape, re.split(number, pattern)))
    return sorted(home.parent / name for name in glob.glob(wild, root_dir=home.parent))  # noqa: PTH207


def _named_by_itk(header: Path) -> list[Path]:
    with header.open("rb") as file:
        text = file.read(_HEADER_BYTES)
    if not (match := _DATA_FILE.search(text)):
        return []
    name = os.fsdecode(match[1])
    if name.upper() == "LOCAL":
        return []
    if re.fullmatch(r"LIST(\s+\w+)?", name):
        lines = os.fsdecode(text[match.end() :]).splitlines()
        return [header.parent / line.strip() for line in lines if line.strip()]
    if series := re.fullmatch(r"(.*%\d*[di]\S*)(\s+-?\d+)*", name):
        return _numbered(header, series[1], r"%\d*[di]")
    return [header.parent / name]


def _named_by_hdf5(home: Path) -> list[Path]:
    found = []

    def visit(name: str, link: object) -> None:
        if isinstance(link, h5py.ExternalLink):
            found.append(hdf5_place(home, link.filename, "HDF5_EXT_PREFIX"))
        elif isinstance(link, h5py.HardLink) and isinstance(file[name], h5py.Dataset):
            found.extend(_storage_of(file[name], home))

    with h5py.File(home, "r") as file:
        file.visititems_links(visit)
    return found


def _storage_of(node: h5py.Dataset, home: Path) -> list[Path]:
    """List the files behind a virtual data set, or behind one that is stored outside its file."""
    files = [hdf5_place(home, name, "HDF5_EXTFILE_PREFIX") for name, *_ in node.external or ()]
    sources = node.virtual_sources() if node.is_virtual else ()
    for name in dict.fromkeys(source.file_name for source in sources):
        if "%b" in name:
            files += _numbered(home, name.replace("%%", "%"), "%b")
        elif name != ".":
            files.append(hdf5_place(home, name.replace("%%", "%"), "HDF5_VDS_PREFIX"))
    return files
