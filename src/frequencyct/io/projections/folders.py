"""A folder of TIFF projections, in which flats and darks may lie too."""

import logging
import os
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.errors import format_errors
from frequencyct.io.projections.arrays import open_array
from frequencyct.io.projections.frames import Projections
from frequencyct.io.projections.geometry_file import Files, Setup
from frequencyct.io.stored import (
    by_name,
    folder_files,
    in_numerical_order,
    tiff_files,
    tiff_sequence,
)
from frequencyct.io.unread import unread_format
from frequencyct.scan import InputError

log = logging.getLogger(__name__)

_USUAL_NAMES = {
    "dark": r"dark(s|fields?|current|end)?|black|dc|df|di",
    "flat": r"flat(s|fields?)?|white(s|fields?)?|bright|open|openbeam|ob|ff|io|i0|ref(s|hst)?|air",
}


def _words(file: Path, folder: Path) -> set[str]:
    name = re.sub(
        r"(?<=[a-z])(?=[A-Z])",
        "_",
        file.stem if file.parent.samefile(folder) else f"{file.parent.name} {file.stem}",
    )
    return set(re.findall(r"(?<![a-z])i0|[a-z]+", name.lower()))


def _kind(words: set[str]) -> str:
    usual = (k for k, name in _USUAL_NAMES.items() if any(re.fullmatch(name, w) for w in words))
    return next(usual, "other")


def holds_fields(inner: Path) -> bool:
    """Return whether this is a folder of TIFF files whose names mark them as flats or darks."""
    files = tiff_files(inner) if inner.is_dir() and os.access(inner, os.R_OK) else []
    return bool(files) and _kind(_words(files[0], inner.parent)) != "other"


def _sort_out(folder: Path, files: list[Path], views: list[Path]) -> dict[str, list[Path]]:
    """Sort files into projections, flats, darks and others, by the words that set them apart.

    If no `views` are named, they are the largest group of files that are not flats or darks.
    """
    groups = by_name(files)
    words = [_words(group[0], folder) for group in groups]
    shared = set.intersection(*words, *map(partial(_words, folder=folder), views[:1]))
    kinds = [_kind(own - shared) for own in words]
    if not views:
        plain = (i for i, kind in enumerate(kinds) if kind == "other" and len(groups[i]) >= 8)
        kinds[next(plain, 0)] = "projections"  # A sample may have a name such as "white oak".
    found: dict[str, list[Path]] = defaultdict(list, projections=list(views))
    for kind, group in zip(kinds, groups, strict=True):
        found[kind] += group
    return found


def open_folder(folder: Path, setup: Setup) -> Projections:
    """Open a folder, whose files the geometry file's patterns or their own names sort out."""
    with format_errors(folder, "a folder"):
        files = folder_files(folder)
        vendor = next(filter(None, map(unread_format, sorted(folder.iterdir()))), None)
    if vendor and not setup.beam:
        raise InputError(f"{folder}: it holds {vendor}")
    named = {key: value.find(folder) for key, value in setup if isinstance(value, Files)}
    fields = {file.resolve() for key in _USUAL_NAMES for file in named.get(key, ())}

    def is_field(file: Path) -> bool:
        return not fields.isdisjoint((file.resolve(), file.parent.resolve()))

    places = named.get("projections", ())
    listed = (
        file for place in places for file in (tiff_files(place) if place.is_dir() else [place])
    )
    views = in_numerical_order(filterfalse(is_field, listed))
    chosen = {file.resolve() for file in views}
    rest = [file for file in files if not is_field(file) and file.resolve() not in chosen]
    if not (views if setup.projections else rest):
        raise InputError(f"{folder}: it holds no projections besides its flats and darks")
    found, own = _sort_out(folder, rest, views), dict[str, Any]()
    views, others = found["projections"], found["other"]
    if setup.values != "line_integrals":
        for key in filter(found.get, _USUAL_NAMES):
            own[key] = Files(names=tuple(str(f.absolute()) for f in found[key]), home=folder)
    if "flat" in own or ("flat" in named and any(map(is_field, files))):
        own |= {"values": "counts", "axes": ("view", "row", "channel")}
        own |= {"views": len(views)} if _numbered_evenly(views) else {}
    setup = setup.over(Setup().model_copy(update=own))
    if others and not setup.projections:
        # They may be a second scan, or flats under a name that is not a usual one.
        if len(others) > len(views) / 2 or not (setup.flat or setup.values == "line_integrals"):
            raise InputError(
                f"{folder}: its TIFF files differ in more than a number; say which are which in a "
                "geometry file, such as `projections: scan_*`, `flat: open_*` and `dark: off_*`, "
                "or pass --volume for a reconstructed volume"
            )
        log.warning("%d TIFF files with other names were passed over", len(others))
    projections = open_array(folder, setup, tiff_sequence(folder, views))
    return replace(projections, files=tuple(places))


def _numbered_evenly(files: list[Path]) -> bool:
    """Return whether one number counts the files, so that none is missing or of another scan."""
    numbers = [re.findall(r"\d+", file.stem) for file in files]
    steps = (set(np.diff([int(n[-9:]) for n in column])) for column in zip(*numbers, strict=False))
    return any(len(step) == 1 and step != {0} for step in steps)
