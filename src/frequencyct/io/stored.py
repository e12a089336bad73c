"""An array in a file, of which parts can be read, and the TIFF files that hold such arrays."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile

from frequencyct.io.errors import format_errors
from frequencyct.io.limits import MAX_CHANNELS, MAX_LOADED_BYTES, MAX_VIEWS, check_size
from frequencyct.physics.resources import cores
from frequencyct.scan import InputError

TIFF = (".tif", ".tiff")


class Stored(NamedTuple):
    shape: tuple[int, ...]
    read: Callable[[tuple[slice, ...]], np.ndarray]
    chunk: tuple[int, ...] | None = None
    """The shape of the parts that the format can only read whole, if it has such parts."""


def held(array: np.ndarray) -> Stored:
    return Stored(array.shape, array.__getitem__)


def in_numerical_order(files: Iterable[Path]) -> list[Path]:
    """Sort files by name, whether or not their numbers have leading zeros."""
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f).lower()))


def tiff_files(folder: Path) -> list[Path]:
    """List a folder's TIFF files in numerical order."""
    return in_numerical_order(
        f for f in folder.iterdir() if f.suffix.lower() in TIFF and f.name[0] != "."
    )


def folder_files(folder: Path) -> list[Path]:
    """List the TIFF files in a folder, and in the folders directly inside it."""
    inner = sorted(entry for entry in folder.iterdir() if entry.is_dir() and entry.name[0] != ".")
    return [file for place in (folder, *inner) for file in tiff_files(place)]


def holds_tiff(path: Path) -> bool:
    """Return whether this is a TIFF file, or a folder in which most of the files are."""
    if not path.is_dir():
        return path.suffix.lower() in TIFF
    with format_errors(path, "a folder"):
        entries = (entry for pattern in ("[!.]*", "[!.]*/[!.]*") for entry in path.glob(pattern))
        return len(folder_files(path)) > sum(not entry.is_dir() for entry in entries) / 2


def by_name(files: Iterable[Path]) -> list[list[Path]]:
    """Group the files whose names differ only in their numbers, with the largest group first."""
    groups: dict[tuple[Path, str], list[Path]] = {}
    for file in files:
        groups.setdefault((file.parent, re.sub(r"\d+", "", file.stem.lower())), []).append(file)
    return sorted(groups.values(), key=len, reverse=True)


def _paged(
    path: Path, shape: tuple[int, ...], pages: Callable[[range], Iterable[np.ndarray]]
) -> Stored:
    check_size(path, "pixels a page", math.prod(shape[1:]), MAX_VIEWS * MAX_CHANNELS)
    return Stored(
        shape,
        lambda at: np.stack([page[at[1:]].copy() for page in pages(range(shape[0])[at[0]])]),
        (1, *shape[1:]),
    )


def tiff_stack(path: Path) -> Stored:
    with tifffile.TiffFile(path) as file:
        first, count, series = file.pages.first, len(file.pages), file.series[0]
        if count == 1 and series.ndim > 2 and series.dataoffset:  # ImageJ saves large stacks so.
            shape = (math.prod(series.shape[:-2]), *series.shape[-2:])
            return Stored(
                shape, lambda at: np.array(tifffile.memmap(path, mode="r").reshape(shape)[at])
            )
        if count == 1:
            check_size(path, "bytes", series.nbytes, MAX_LOADED_BYTES)
            return held(series.asarray(maxworkers=cores()))
        if (file.shaped_metadata or file.is_imagej) and series.size > count * first.size:
            raise InputError(f"{path}: the TIFF file is truncated")
        # The pages form a chain, which would be followed from its start for each of them.
        offsets = [page.offset for page in file.pages]

    def pages(indices: range) -> Iterable[np.ndarray]:
        with tifffile.TiffFile(path) as stack:
            for index in indices:
                stack.filehandle.seek(offsets[index])
                yield tifffile.TiffPage(stack, index).asarray(maxworkers=cores())

    return _paged(path, (count, *first.shape), pages)


def tiff_sequence(folder: Path, files: Sequence[Path]) -> Stored:
    """Open TIFF files as one array, whose first axis runs over the files."""
    with format_errors(files[0], "TIFF"), tifffile.TiffFile(files[0]) as first:
        shape = first.series[0].shape

    def page(index: int) -> np.ndarray:
        with format_errors(files[index], "TIFF"), tifffile.TiffFile(files[index]) as file:
            if file.series[0].shape != shape:
                raise InputError(f"{files[index]}: its shape differs from the first file's")
            return file.asarray(maxworkers=cores())

    return _paged(folder, (len(files), *shape), lambda indices: map(page, indices))
