"""Projections in TIFF, NumPy, MATLAB and plain HDF5 arrays."""

import math
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import tifffile
from scipy.io import loadmat, whosmat

from frequencyct.io.limits import MAX_CHANNELS, MAX_LOADED_BYTES, MAX_VIEWS, check_size
from frequencyct.io.projections.frames import Frames, Projections, format_errors
from frequencyct.io.projections.geometry_file import UNSUPPORTED, Setup, make_setup
from frequencyct.io.projections.hdf5_arrays import hdf5_reader, node_at
from frequencyct.physics.resources import cores
from frequencyct.scan import InputError

TIFF = (".tif", ".tiff")
SUFFIXES = (*TIFF, ".npy", ".npz", ".mat")
_HELSINKI = ("CtDataFull", "CtDataLimited", "CtData")


class _Stored(NamedTuple):
    shape: tuple[int, ...]
    read: Callable[[tuple[slice, ...]], np.ndarray]
    paged: bool = False
    """Whether the format reads everything at one index of the first axis together, as a page."""


def tiff_files(folder: Path) -> list[Path]:
    """List a folder's TIFF files in numerical order, whether or not they have leading zeros."""
    files = [f for f in folder.iterdir() if f.suffix.lower() in TIFF and f.name[0] != "."]
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.stem.lower()))


def open_array(path: Path, setup: Setup | None) -> Projections:
    """Open an array of projections.

    `setup` comes from the geometry file. Only a Helsinki MATLAB file can be opened without one.
    """
    with format_errors(path, "an array"):
        if helsinki := _helsinki(path, setup or Setup()):
            return helsinki
        if setup is None or setup.beam is None or setup.values is None:
            raise InputError(
                f"{path}: an array of projections needs a geometry file (--geometry) with `beam`, "
                "`values`, `views` and the angles"
            )
        stored = _open(path, setup.variable)
    if setup.axes is None and len(stored.shape) == 3:
        raise InputError(
            f"{path}: say in the geometry file what the axes of its shape {stored.shape} are, "
            "such as `axes: [view, row, channel]` or `axes: [slice, view, channel]`"
        )
    data = _arrange(path, stored, setup.axes or ("view", "channel"))
    if setup.beam == "fan" and "row" in (setup.axes or ()) and data.shape[1] > 1:
        raise InputError(f"{path}: a fan over several detector rows is a cone: {UNSUPPORTED}")
    return Projections(data, setup)


def open_field(path: Path, data: Frames, axes: Sequence[str] | None) -> Frames:
    """Open flat or dark fields: one detector image, or several with the projections' axes."""
    with format_errors(path, "an array"):
        stored = _open(path, None)
    axes = axes or (("view", "channel") if data.shape[1] == 1 else ("view", "row", "channel"))
    if len(stored.shape) == len(axes) - 1:
        axes = [axis for axis in axes if axis != "view"]
    elif math.prod(stored.shape) == data.shape[2] == stored.shape[-1]:
        axes = ("view", "row", "channel")[-len(stored.shape) :]
    return _arrange(path, stored, axes)


def _arrange(path: Path, stored: _Stored, axes: Sequence[str]) -> Frames:
    names = ["row" if axis == "slice" else axis for axis in axes]
    if len(set(names)) != len(names) or len(names) != len(stored.shape):
        raise InputError(f"{path}: its shape {stored.shape} does not fit the axes {list(axes)}")
    order = [*names, *(axis for axis in ("view", "row", "channel") if axis not in names)]
    places = [order.index(axis) for axis in ("view", "row", "channel")]
    views, rows, channels = ((*stored.shape, 1, 1, 1)[place] for place in places)

    def load(chosen: slice) -> np.ndarray:
        part = stored.read(tuple(chosen if axis == "row" else slice(None) for axis in names))
        return part.reshape((*part.shape, 1, 1)[:3]).transpose(places)

    block = rows if stored.paged and names[0] != "row" else 1
    return Frames(path, (views, rows, channels), load, block)


def _open(path: Path, variable: str | None) -> _Stored:
    suffix = path.suffix.lower()
    if path.is_dir():
        return _tiff_folder(path)
    if suffix in TIFF:
        return _tiff(path)
    if suffix == ".npy":  # Each read maps the file anew, to release the pages of earlier reads.
        return _Stored(
            np.load(path, mmap_mode="r").shape, lambda at: np.array(np.load(path, "r")[at])
        )
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive, np.load(path) as arrays:
            size = sum(entry.file_size for entry in archive.infolist())
            check_size(path, "unpacked bytes", size, MAX_LOADED_BYTES)
            return _held(arrays[_choose(path, arrays, variable)])
    if h5py.is_hdf5(path):
        return _hdf5(path, variable)
    if suffix != ".mat":
        raise InputError(f"{path}: not a TIFF, NumPy, MATLAB or HDF5 array")
    shapes = {name: shape for name, shape, _ in whosmat(path)}
    top, *fields = (variable or "").split(".")
    matrices = [name for name, shape in shapes.items() if top or min(shape) > 1]
    value = _matlab(path, _choose(path, matrices or shapes, top))
    for name in fields:
        value = value[_choose(path, value, name)]
    if isinstance(value, dict):
        raise InputError(f"{path}: a struct; name its array as `variable: struct.field`")
    return _held(np.asarray(value))


def _hdf5(path: Path, variable: str | None) -> _Stored:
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
            return _Stored(node.shape[::-1], lambda at: read(at[::-1]).T)
        return _Stored(node.shape, read, paged=bool(node.chunks))


def _choose(path: Path, names: Iterable[str], wanted: str | None) -> str:
    found = [name for name in names if not wanted or name == wanted]
    if len(found) != 1:
        problem = f"no array {wanted!r}" if wanted else f"{len(found)} arrays"
        raise InputError(f"{path}: it holds {problem}; name one as `variable` in the geometry file")
    return found[0]


def _held(array: np.ndarray) -> _Stored:
    return _Stored(array.shape, array.__getitem__)


def _matlab(path: Path, name: str) -> Any:
    elements = next(math.prod(shape) for found, shape, _ in whosmat(path) if found == name)
    check_size(path, "bytes", max(path.stat().st_size, 4 * elements), MAX_LOADED_BYTES)
    return loadmat(path, variable_names=[name], simplify_cells=True)[name]


def _paged(
    path: Path, shape: tuple[int, ...], pages: Callable[[range], Iterable[np.ndarray]]
) -> _Stored:
    check_size(path, "pixels a page", math.prod(shape[1:]), MAX_VIEWS * MAX_CHANNELS)
    return _Stored(
        shape,
        lambda at: np.stack([page[at[1:]].copy() for page in pages(range(shape[0])[at[0]])]),
        True,
    )


def _tiff(path: Path) -> _Stored:
    with tifffile.TiffFile(path) as file:
        first, count, series = file.pages.first, len(file.pages), file.series[0]
        if count == 1:
            check_size(path, "bytes", series.nbytes, MAX_LOADED_BYTES)
            return _held(series.asarray(maxworkers=cores()))
        if (file.shaped_metadata or file.is_imagej) and series.size > count * first.size:
            raise InputError(f"{path}: the TIFF file is truncated")

    def pages(indices: range) -> Iterable[np.ndarray]:
        with tifffile.TiffFile(path) as stack:
            yield from (stack.pages[index].asarray(maxworkers=cores()) for index in indices)

    return _paged(path, (count, *first.shape), pages)


def _tiff_folder(folder: Path) -> _Stored:
    files = tiff_files(folder)
    if len({re.sub(r"\d+", "", file.stem.lower()) for file in files}) != 1:
        raise InputError(f"{folder}: it must hold TIFF files whose names differ only in a number")
    with tifffile.TiffFile(files[0]) as first:
        shape = first.series[0].shape

    def page(index: int) -> np.ndarray:
        with format_errors(files[index], "TIFF"), tifffile.TiffFile(files[index]) as file:
            if file.series[0].shape != shape:
                raise InputError(f"{files[index]}: its shape differs from the first file's")
            return file.asarray(maxworkers=cores())

    return _paged(folder, (len(files), *shape), lambda indices: map(page, indices))


def _helsinki(path: Path, setup: Setup) -> Projections | None:
    """Open a Helsinki Tomography Challenge struct, which holds its own geometry, or return None."""
    if path.suffix.lower() != ".mat" or h5py.is_hdf5(path):
        return None
    names = [name for name, _, kind in whosmat(path) if name in _HELSINKI and kind == "struct"]
    if not names or setup.variable:
        return None
    struct = _matlab(path, names[0])
    sinogram, given = np.asarray(struct["sinogram"]), struct["parameters"]
    if sinogram.ndim != 2:
        raise InputError(f"{path}: its sinogram has several detector rows: {UNSUPPORTED}")
    own = {
        "beam": "fan",
        "values": "line_integrals",
        "views": len(sinogram),
        "angles_deg": np.ravel(given["angles"]).tolist(),
        "channel_mm": given["pixelSizePost"],
        "source_axis_mm": given["distanceSourceOrigin"],
        "source_detector_mm": given["distanceSourceDetector"],
        "pixels": 512 if sinogram.shape[1] == 560 else None,  # The challenge's grid.
    }
    data = _arrange(path, _held(sinogram), ("view", "channel"))
    return Projections(data, setup.over(make_setup(path, own)))
