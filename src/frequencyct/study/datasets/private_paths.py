"""Following and naming a user's files without showing their paths, which can name patients.

The paths of one scan are given by the columns of its table, such as `path` and `geometry`.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from frequencyct.io.limits import MAX_FILES, check_size
from frequencyct.scan import InputError


def _files(path: Path) -> Iterator[Path]:
    for count, file in enumerate(path.rglob("*") if path.is_dir() else [path], 1):
        check_size(path, "files", count, MAX_FILES)
        if file.is_file():
            yield file


def file_facts(paths: Mapping[str, Path]) -> list[tuple[int, int, str]]:
    """List the size, time and name of every file of a scan, with those that its geometry names."""
    from frequencyct.io.projections.geometry_file import Files, read_setup

    places, facts = list(paths.values()), []
    if "geometry" in paths:
        named = [value for _, value in read_setup(paths["geometry"]) if isinstance(value, Files)]
        places += [file for files in named for file in files.find(paths["path"])]
    for place in places:
        if not place.exists():
            raise InputError(f"{place}: no such file or folder")
        facts += [
            (file.stat().st_size, file.stat().st_mtime_ns, file.name) for file in _files(place)
        ]
    return sorted(facts)


def redacted(message: str, paths: Mapping[str, Path]) -> str:
    """Replace each of a scan's paths in a message with the name of the column it came from."""
    words: dict[str, str] = {}
    for column, path in reversed(list(paths.items())):
        inside = list(path.rglob("*")) if path.is_dir() else []
        words |= dict.fromkeys(map(str, inside), f"a file in its {column}")
        words[str(path)] = f"its {column}"
        with suppress(OSError, BadZipFile), ZipFile(path) as archive:
            for name in archive.namelist():
                words[f"{path}: {name!r}"] = f"a file in its {column}"
    for secret in sorted(words, key=len, reverse=True):
        message = message.replace(secret, words[secret])
    place, _, cause = message.partition(": ")
    return f"a file that its geometry names: {cause}" if Path(place).is_absolute() else message
