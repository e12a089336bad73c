"""Data Exchange and NXtomo: the two HDF5 layouts of parallel-beam tomography."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from frequencyct.io.limits import MAX_VIEWS, check_size
from frequencyct.io.projections.frames import Frames, Projections, format_errors
from frequencyct.io.projections.geometry_file import UNSUPPORTED, Setup, make_setup
from frequencyct.io.projections.hdf5_arrays import hdf5_reader, node_at
from frequencyct.scan import InputError

_MM = {"m": 1e3, "cm": 10.0, "mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "nm": 1e-6}
_MM |= {"micron": 1e-3, "microns": 1e-3, "meter": 1e3, "metre": 1e3}
_PROJECTION, _FLAT, _DARK = 0, 1, 2
# Rays count as parallel up to this ratio of the detector's width to its distance from the source.
_MOST_DIVERGENCE = 0.02


def open_tomography(path: Path, setup: Setup) -> Projections | None:
    """Open a Data Exchange or NXtomo file. Return None for an HDF5 file in neither layout."""
    with format_errors(path, "HDF5"), h5py.File(path, "r") as file:
        if node_at(file, "exchange/data") is not None:
            return _data_exchange(path, file, setup)
        entries = _nxtomo_entries(file)
        if setup.variable:
            entries = [entry for entry in entries if entry.name == f"/{setup.variable.strip('/')}"]
        if len(entries) > 1:
            raise InputError(
                f"{path}: it holds {len(entries)} NXtomo entries; name one as `variable` in a "
                "geometry file"
            )
        return _nxtomo(path, entries[0], setup) if entries else None


def _text(value: Any) -> str:
    item = np.ravel(value)[0]
    return (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip().lower()


def _unit(node: h5py.Dataset) -> str:
    return _text(node.attrs.get("units", node.attrs.get("unit", "")))


def _numbers(node: h5py.Dataset) -> NDArray[np.float64]:
    check_size(node.file.filename, "angles or frames", node.size, MAX_VIEWS)
    return np.ravel(node[()]).astype(np.float64)


def _degrees(node: h5py.Dataset, chosen: Any = ...) -> list[float]:
    angles, unit = _numbers(node)[chosen], _unit(node)
    # No usable scan spans under seven degrees.
    radians = unit.startswith("rad") or (not unit and np.ptp(angles) < 7)
    return list(np.rad2deg(angles) if radians else angles)


def _length_mm(group: h5py.Group, *names: str) -> float | None:
    """Return, in mm, the first named length that has a known unit and is not a placeholder."""
    for node in map(group.get, names):
        if isinstance(node, h5py.Dataset) and _unit(node) in _MM:
            length = abs(_numbers(node)[0]) * _MM[_unit(node)]
            if 0 < length < np.inf:
                return float(length)
    return None


def _frames(path: Path, node: h5py.Dataset, chosen: NDArray[np.intp] | None = None) -> Frames:
    read = hdf5_reader(node)
    if node.ndim == 2:  # The array is a single averaged flat or dark field.
        return Frames(path, (1, node.shape[0], node.shape[1]), lambda rows: read(rows)[None])
    if node.ndim != 3:
        raise InputError(f"{path}: an array of shape {node.shape} is not (view, row, channel)")
    axes = (1, 0, 2) if _text(node.attrs.get("axes", "")).startswith("y:") else (0, 1, 2)
    frames, height, width = (node.shape[axis] for axis in axes)
    which = slice(None) if chosen is None else chosen

    def load(rows: slice) -> np.ndarray:
        return read(rows).transpose(axes)[which] if axes[0] else read((which, rows))

    block = node.chunks[axes[1]] if node.chunks else height if node.is_virtual else 1
    return Frames(path, (frames if chosen is None else len(chosen), height, width), load, block)


def _data_exchange(path: Path, file: h5py.File, setup: Setup) -> Projections:
    group, detector = file["exchange"], "measurement/instrument/detector"
    data = _frames(path, group["data"])
    flat, dark = (
        _frames(path, node) if node is not None and node.size else None
        for node in (node_at(group, name) for name in ("data_white", "data_dark"))
    )
    # `pixel_size` is not used: it is the camera's own, and ignores the optics' magnification.
    sizes = (f"{detector}/{name}" for name in ("x_actual_pixel_size", "actual_pixel_size_x"))
    own: dict[str, Any] = {"channel_mm": _length_mm(file, *sizes), "views": data.shape[0]}
    if (theta := node_at(group, "theta")) is not None:
        own["angles_deg"] = _degrees(theta)
    return Projections(data, setup.over(_parallel(path, own)), flat, dark)


def _parallel(path: Path, keys: dict[str, Any]) -> Setup:
    return make_setup(path, {"beam": "parallel", "values": "counts", **keys})


def _nxtomo_entries(file: h5py.File) -> list[h5py.Group]:
    def groups(parent: h5py.Group) -> list[h5py.Group]:
        return [node for node in map(parent.get, parent) if isinstance(node, h5py.Group)]

    candidates = [group for top in groups(file) for group in (top, *groups(top))]
    return [
        group
        for group in dict.fromkeys(candidates)
        if isinstance(name := group.get("definition"), h5py.Dataset)
        and name.size == 1
        and _text(name[()]) == "nxtomo"
    ]


def _nxtomo(path: Path, entry: h5py.Group, setup: Setup) -> Projections:
    def field(home: str, name: str) -> h5py.Dataset:
        for group in home, "data":
            if (node := node_at(entry, f"{group}/{name}")) is not None:
                return node
        raise InputError(f"{path}: its NXtomo entry has no {home}/{name}")

    detector = "instrument/detector"
    stack, angles = field(detector, "data"), field("sample", "rotation_angle")
    # The control key also marks the alignment views that follow a scan.
    keys = _numbers(entry.get(f"{detector}/image_key_control") or field(detector, "image_key"))
    if not len(keys) == len(stack) == angles.size:
        raise InputError(f"{path}: its frames, image keys and angles differ in number")
    views, flats, darks = (np.flatnonzero(keys == key) for key in (_PROJECTION, _FLAT, _DARK))
    data = _frames(path, stack, views)
    pitch = _length_mm(entry, f"{detector}/x_pixel_size")
    for axis in "xyz":
        moves = entry.get(f"sample/{axis}_translation")
        if moves is not None and moves.size == len(keys):
            travel = np.ptp(_numbers(moves)[views]) * _MM.get(_unit(moves), 1.0)
            if travel > (pitch or 1e-3):
                raise InputError(
                    f"{path}: the sample moves along {axis} as it turns: {UNSUPPORTED}"
                )
    source = _length_mm(entry, "instrument/source/distance")
    if source and pitch and setup.beam is None:
        distance = source + (_length_mm(entry, f"{detector}/distance") or 0)
        if data.shape[2] * pitch > _MOST_DIVERGENCE * distance:
            raise InputError(f"{path}: its source is near, so its beam diverges: {UNSUPPORTED}")
    own = {"channel_mm": pitch, "views": len(views), "angles_deg": _degrees(angles, views)}
    flat, dark = (_frames(path, stack, kind) if len(kind) else None for kind in (flats, darks))
    return Projections(data, setup.over(_parallel(path, own)), flat, dark)
