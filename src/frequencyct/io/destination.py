"""Making sure that an output destroys nothing."""

import os
from collections.abc import Sequence
from pathlib import Path

from frequencyct.io.images.itk import WRITTEN
from frequencyct.io.outputs import HDF5, NIFTI, TIFF
from frequencyct.io.paths import exists, reason_of
from frequencyct.scan import InputError


def check_places(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse an output that cannot be written, or that is or lies in an input or another output."""
    for index, path in enumerate(outputs):
        try:
            _check_writable(path)
            for source in inputs:
                if _within(path, source):
                    place = "inside the input folder" if source.is_dir() else "an input"
                    raise InputError(f"{path}: the output is {place}; choose another place")
            for other in outputs[:index]:
                if _within(path, other) or _within(other, path):
                    raise InputError(f"{path}: it collides with the other output, {other}")
        except OSError as error:
            raise InputError(f"{error.filename}: {reason_of(error)}") from None


def _check_writable(path: Path) -> None:
    real = path.resolve()
    home = next((up for up in real.parents if exists(up)), real)
    if not (home.is_dir() and os.access(home, os.W_OK | os.X_OK)):
        raise InputError(f"{path}: cannot write in {home}")
    # The system says nothing of a long name that lies in a folder which is yet to be made.
    longest = os.pathconf(home, "PC_NAME_MAX")
    if any(len(os.fsencode(part)) > longest > 0 for part in real.relative_to(home).parts):
        raise InputError(f"{path}: the name is too long")


def check_free(path: Path, overwrite: bool) -> None:
    """Refuse to replace a file without `overwrite`, and ever to replace a folder's contents."""
    if path.is_dir():
        if path.name.lower().endswith((*HDF5, *TIFF, *NIFTI, *WRITTEN, ".dcm", ".png", ".html")):
            raise InputError(f"{path}: it is a folder")
        if any(path.iterdir()):
            raise InputError(f"{path}: the folder is not empty; name a new one")
    elif exists(path):
        if not (path.is_file() and path.suffix):
            raise InputError(f"{path}: something else already has this name")
        if not overwrite:
            raise InputError(f"{path}: it already exists; pass --overwrite to replace it")


def _within(path: Path, other: Path) -> bool:
    """Compare by identity where the paths exist, which sees through links and letter case."""
    real = path.resolve()
    return any(
        place.samefile(other) if exists(place) and exists(other) else place == other.resolve()
        for place in (real, *real.parents)
    )
