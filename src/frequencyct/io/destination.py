"""Making sure that an output destroys nothing."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from frequencyct.io.images.itk import WRITTEN
from frequencyct.io.outputs import HDF5, NIFTI, TIFF
from frequencyct.scan import InputError


def check_places(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse an output that cannot be written, or that is or lies in an input or another output."""
    for index, path in enumerate(outputs):
        try:
            home = next((up for up in path.resolve().parents if up.exists()), path)
            if not (home.is_dir() and os.access(home, os.W_OK)):
                raise InputError(f"{path}: cannot write in {home}")
            for source in inputs:
                if _within(path, source):
                    place = "inside the input folder" if source.is_dir() else "an input"
                    raise InputError(f"{path}: the output is {place}; choose another place")
            for other in outputs[:index]:
                if _within(path, other) or _within(other, path):
                    raise InputError(f"{path}: it collides with the other output, {other}")
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            raise InputError(f"{error.filename}: the name is too long") from None


def check_free(path: Path, overwrite: bool) -> None:
    """Refuse to replace a file without `overwrite`, and ever to replace a folder's contents."""
    if path.is_dir():
        if path.name.lower().endswith((*HDF5, *TIFF, *NIFTI, *WRITTEN, ".dcm", ".png", ".html")):
            raise InputError(f"{path}: it is a folder")
        if any(path.iterdir()):
            raise InputError(f"{path}: the folder is not empty; name a new one")
    elif path.exists():
        if not (path.is_file() and path.suffix):
            raise InputError(f"{path}: something else already has this name")
        if not overwrite:
            raise InputError(f"{path}: it already exists; pass --overwrite to replace it")


def _within(path: Path, other: Path) -> bool:
    """Compare by identity where the paths exist, which sees through links and letter case."""
    real = path.resolve()
    return any(
        place.samefile(other) if place.exists() and other.exists() else place == other.resolve()
        for place in (real, *real.parents)
    )
