"""Reading arrays from HDF5 files, whose data may lie in other files or need a plugin."""

import importlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import h5py
import numpy as np

from frequencyct.io.linked import hdf5_place
from frequencyct.scan import InputError


class MissingFile(InputError):
    """An HDF5 file keeps some of its data in other files, which are not there."""

    def __init__(self, home: object, *names: str) -> None:
        which = "another file, {}, which is" if len(names) == 1 else "other files, {}, which are"
        super().__init__(f"{home}: its data are in {which.format(' and '.join(names))} missing")
        self.names = names


def _other_file(parent: h5py.HLObject, name: str, prefix_variable: str) -> Path:
    """Return the path of a file that an HDF5 file refers to, or raise an error that names it."""
    home = Path(parent.file.filename)
    place = hdf5_place(home, name, prefix_variable)
    if not place.is_file():
        raise MissingFile(home, name)
    return place


def node_at(group: h5py.Group, name: str) -> Any:
    """Return the node with this name, or None. A link to a missing file raises an error.

    The error names the missing file.
    """
    if (node := group.get(name)) is not None:
        return node
    first, *rest = PurePosixPath(name).parts
    if rest and isinstance(inner := node_at(group, first), h5py.Group):
        return node_at(inner, "/".join(rest))
    link = group.get(first, getlink=True)
    if isinstance(link, h5py.ExternalLink):
        _other_file(group, link.filename, "HDF5_EXT_PREFIX")
    return node_at(group, link.path) if isinstance(link, h5py.SoftLink) else None


def _check_readable(node: h5py.Dataset) -> None:
    """Raise an error that names any compression filter or source file that the data set lacks.

    HDF5 itself would fill a missing file's part of the array with zeros.
    """
    home, storage = node.file.filename, node.id.get_create_plist()
    for code, *_ in map(storage.get_filter, range(storage.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            importlib.import_module("hdf5plugin")  # This registers Bitshuffle, Blosc and others.
        if not h5py.h5z.filter_avail(code):
            raise InputError(f"{home}: its compression, HDF5 filter {code}, is not supported")
    parts = node.virtual_sources() if node.is_virtual else ()
    for file_name, name in dict.fromkeys((part.file_name, part.dset_name) for part in parts):
        if "%b" in file_name + name:  # This is a pattern that matches any number of files.
            continue
        file_name = file_name.replace("%%", "%")
        place = home if file_name == "." else _other_file(node, file_name, "HDF5_VDS_PREFIX")
        with h5py.File(place, "r") as file:
            if (part := node_at(file, name)) is None:
                raise InputError(f"{home}: its data should be at {name} in {place}, and are not")
            _check_readable(part)


def hdf5_reader(node: h5py.Dataset) -> Callable[[Any], np.ndarray]:
    """Return a function that indexes a data set, and keeps its file open only while it does."""
    _check_readable(node)
    # Behind a link, `node.name` may be a name in the file that holds the link.
    home, name = Path(node.file.filename).absolute(), h5py.h5r.get_name(node.ref, node.file.id)

    def read(at: Any) -> np.ndarray:
        with h5py.File(home, "r") as file:
            return file[name][at]

    return read
