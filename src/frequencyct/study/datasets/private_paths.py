"""Following and naming a user's files without showing their paths, which can name patients.

The paths of one scan are given by the columns of its table, such as `path` and `geometry`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from frequencyct.io.limits import MAX_FILES, check_size
from frequencyct.io.linked import linked_files
from frequencyct.io.paths import require_input
from frequencyct.scan import InputError

_ABSOLUTE_PATH = re.compile(r"""(?<![\w)/])/[^\s/][^\n]*?(?=: |['"]|$)""", re.MULTILINE)


def _inside(path: Path) -> Iterator[Path]:
    """Yield all that lies in a folder, including what lies behind a link to another folder."""
    count = 0
    for folder, inner, files in path.walk(follow_symlinks=True):
        count += len(inner) + len(files)
        check_size(path, "files", count, MAX_FILES)
        inner[:] = [name for name in inner if not _leads_back(folder / name)]
        yield from (folder / name for name in [*inner, *files])


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())


def geometry_names(paths: Mapping[str, Path]) -> list[Path]:
    """List the files and folders that a scan's geometry file names, such as its flats."""
    from frequencyct.io.projections.geometry_file import Files, read_setup

    if "geometry" not in paths:
        return []
    named = [value for _, value in read_setup(paths["geometry"]) if isinstance(value, Files)]
    return [file for files in named for file in files.find(paths["path"])]


def file_facts(
    paths: Mapping[str, Path], members: Sequence[Path] = ()
) -> list[tuple[int, int, str]]:
    """List the size, time and name of every file of a scan, and of those that they refer to.

    If the scan is only a part of the folder at `path`, `members` lists that part.
    """
    places = [place for column, place in paths.items() if column != "path" or not members]
    places += geometry_names(paths)
    for place in places:
        require_input(place)
    linked = [file for place in places for file in linked_files(place)]
    places += [*linked, *members]
    files = (file for place in places for file in (place, *_inside(place)) if file.is_file())
    return sorted((file.stat().st_size, file.stat().st_mtime_ns, file.name) for file in files)


def redacted(message: str, paths: Mapping[str, Path]) -> str:
    """Replace each of a scan's paths in a message with the name of the column it came from.

    Any other absolute path is left out too.
    """
    message = _without_files(message, paths)
    unknown = "a file that its geometry names" if "geometry" in paths else "another file"
    return _ABSOLUTE_PATH.sub(unknown, message)


def _without_files(message: str, paths: Mapping[str, Path]) -> str:
    """Replace the paths and names of a scan's own files in a message, and no other path."""
    words: dict[str, str] = {}

    def hide(files: Iterable[Path], word: str) -> None:
        for file in files:
            if file.name in message:
                words.update(dict.fromkeys(_spellings(file), word))

    with suppress(InputError, OSError):
        for place in geometry_names(paths):
            hide([place, *_inside(place), *linked_files(place)], "a file that its geometry names")
    for column, path in reversed(list(paths.items())):
        for file in linked_files(path):
            hide([file], f"a file that its {column} refers to")
            words[file.name] = f"a file that its {column} refers to"
        with suppress(InputError):
            hide(_inside(path), f"a file in its {column}")
        hide([path], f"its {column}")
        with suppress(OSError, BadZipFile), ZipFile(path) as archive:
            for name in archive.namelist():
                words[f"{path}: {name!r}"] = f"a file in its {column}"
    secrets = sorted((word for word in words if word and word in message), key=len, reverse=True)
    if not secrets:
        return message
    whole_words = rf"(?<![\w/])(?:{'|'.join(map(re.escape, secrets))})(?![\w/])"
    return re.sub(whole_words, lambda match: words[match[0]], message)


def _spellings(path: Path) -> list[str]:
    """List a path and each of its endings, but for a bare name that could be an ordinary word."""
    endings = (str(Path(*path.parts[first:])) for first in range(len(path.parts)))
    return [ending for ending in endings if "/" in ending or "." in ending]
