"""Projections in TIFF, NumPy, MATLAB and plain HDF5 arrays."""

import math
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import loadmat, whosmat

from frequencyct.io.errors import format_errors
from frequencyct.io.limits import MAX_LOADED_BYTES, check_size
from frequencyct.io.projections.frames import Frames, Projections
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.io.projections.hdf5_arrays import hdf5_reader, node_at
from frequencyct.io.stored import TIFF, Stored, by_name, held, tiff_files, tiff_sequence, tiff_stack
from frequencyct.scan import InputError

SUFFIXES = (*TIFF, ".npy", ".npz", ".mat")
_OR_VOLUME = "; if it is a reconstructed volume, pass --volume"


def open_array(path: Path, setup: Setup, stored: Stored | None = None) -> Projections:
    """Open the array of projections that a geometry file describes, unless it is `stored`."""
    if setup.beam is None or setup.values is None:
        needed = "`beam`" if setup.values else "`beam`, `values`, `views`"
        tiff = path.is_dir() or path.suffix.lower() in TIFF
        raise InputError(
            f"{path}: an array of projections needs a geometry file (--geometry) with {needed} "
            f"and the angles{_OR_VOLUME if tiff else ''}"
        )
    with format_errors(path, "an array"):
        stored = stored or _open(path, setup.variable)
    if setup.axes is None and len(stored.shape) == 3:
        raise InputError(
            f"{path}: say in the geometry file what the axes of its shape {stored.shape} are, "
            "such as `axes: [view, row, channel]` or `axes: [slice, view, channel]`"
        )
    data = arrange(path, stored, setup.axes or ("view", "channel"))
    return Projections(data, setup)


def open_field(path: Path, data: Frames, axes: Sequence[str] | None) -> Frames:
    with format_errors(path, "an array"):
        return arrange_field(path, _open(path, None), data, axes)


def arrange_field(path: Path, stored: Stored, data: Frames, axes: Sequence[str] | None) -> Frames:
    """Take flat or dark fields: one detector image, or several with the projections' axes."""
    axes = axes or (("view", "channel") if data.shape[1] == 1 else ("view", "row", "channel"))
    if len(stored.shape) == 3 and len(axes) == 2 and stored.shape[1:] == data.shape[1:]:
        axes = ("view", "row", "channel")
    elif len(stored.shape) == len(axes) - 1:
        axes = [axis for axis in axes if axis != "view"]
    elif math.prod(stored.shape) == data.shape[2] == stored.shape[-1]:
        axes = ("view", "row", "channel")[-len(stored.shape) :]
    return arrange(path, stored, axes)


def arrange(path: Path, stored: Stored, axes: Sequence[str]) -> Frames:
    names = ["row" if axis == "slice" else axis for axis in axes]
    if len(set(names)) != len(names) or len(names) != len(stored.shape):
        raise InputError(f"{path}: its shape {stored.shape} does not fit the axes {list(axes)}")
    order = [*names, *(axis for axis in ("view", "row", "channel") if axis not in names)]
    places = [order.index(axis) for axis in ("view", "row", "channel")]
    views, rows, channels = ((*stored.shape, 1, 1, 1)[place] for place in places)

    def load(frames: slice, chosen: slice) -> np.ndarray:
        wanted = {"view": frames, "row": chosen, "channel": slice(None)}
        part = stored.read(tuple(wanted[axis] for axis in names))
        return part.reshape((*part.shape, 1, 1)[:3]).transpose(places)

    chunk = dict(zip(names, stored.chunk or (), strict=False))
    return Frames(path, (views, rows, channels), load, chunk.get("row", 1), chunk.get("view", 1))


def _open(path: Path, variable: str | None) -> Stored:
    suffix = path.suffix.lower()
    if path.is_dir():
        groups = by_name(tiff_files(path))
        if len(groups) != 1:
            raise InputError(f"{path}: it must hold TIFF files whose names differ only in a number")
        return tiff_sequence(path, groups[0])
    if suffix in TIFF:
        return tiff_stack(path)
    if suffix == ".npy":  # Each read maps the file anew, to release the pages of earlier reads.
        return Stored(
            np.load(path, mmap_mode="r").shape, lambda at: np.array(np.load(path, "r")[at])
        )
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive, np.load(path) as arrays:
            size = sum(entry.file_size for entry in archive.infolist())
            check_size(path, "unpacked bytes", size, MAX_LOADED_BYTES)
            return held(arrays[_choose(path, arrays, variable)])
    if h5py.is_hdf5(path):
        return _hdf5(path, variable)
    if suffix != ".mat":
        raise InputError(f"{path}: not a TIFF, NumPy, MATLAB or HDF5 array")
    shapes = {name: shape for name, shape, _ in whosmat(path)}
    top, *fields = (variable or "").split(".")
    matrices = [name for name, shape in shapes.items() if top or min(shape) > 1]
    value = matlab_variable(path, _choose(path, matrices or shapes, top))
    for name in fields:
        value = value[_choose(path, value, name)]
    if isinstance(value, dict):
        raise InputError(f"{path}: a struct; name its array as `variable: struct.field`")
    return held(np.asarray(value))


def _hdf5(path: Path, variable: str | None) -> Stored:
    with h5py.File(path, "r") as file:
        if variable:
            spellings = variable, variable.replace(".", "/")
            names = [name for name in spellings if node_at(file, name) is not None]
            node = file[names[0] if names else _choose(path, [], variable)]
        else:
            arrays = [name for name, node in file.items() if getattr(node, "ndim", 0) > 1]
            for name in () if arrays else file:
                node_at(file, name)  # The array may be behind a link to a missing file.
            node = file[_choose(path, arrays, None)]
        read = hdf5_reader(node)
        if "MATLAB_class" in node.attrs:  # MATLAB stores its axes in reverse.
            return Stored(
                node.shape[::-1], lambda at: read(at[::-1]).T, node.chunks and node.chunks[::-1]
            )
        return Stored(node.shape, read, node.chunks)


def _choose(path: Path, names: Iterable[str], wanted: str | None) -> str:
    found = [name for name in names if not wanted or name == wanted]
    if len(found) != 1:
        problem = f"no array {wanted!r}" if wanted else f"{len(found)} arrays"
        raise InputError(f"{path}: it holds {problem}; name one as `variable` in the geometry file")
    return found[0]


def matlab_variable(path: Path, name: str) -> Any:
    elements = next(math.prod(shape) for found, shape, _ in whosmat(path) if found == name)
    check_size(path, "bytes", max(path.stat().st_size, 4 * elements), MAX_LOADED_BYTES)
    return loadmat(path, variable_names=[name], simplify_cells=True)[name]
