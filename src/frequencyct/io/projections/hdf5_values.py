"""The texts, angles, lengths and frames that tomography's HDF5 layouts store."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from frequencyct.io.limits import MAX_VIEWS, check_size
from frequencyct.io.projections.frames import Frames
from frequencyct.io.projections.geometry_file import Setup, make_setup
from frequencyct.io.projections.hdf5_arrays import hdf5_reader
from frequencyct.scan import InputError

_MM = {"m": 1e3, "cm": 10.0, "mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "nm": 1e-6}
_MM |= {"micron": 1e-3, "meter": 1e3, "centimeter": 10.0, "millimeter": 1.0}
_MM |= {"micrometer": 1e-3, "nanometer": 1e-6}


def text_of(value: Any) -> str:
    item = np.ravel(value)[0]
    return (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip()


def _unit(node: h5py.Dataset) -> str:
    return text_of(node.attrs.get("units", node.attrs.get("unit", ""))).lower()


def unit_mm(node: h5py.Dataset) -> float | None:
    """Return the length of a data set's unit in mm, if it has one."""
    return _MM.get(_unit(node).removesuffix("s").replace("metre", "meter"))


def numbers_of(node: h5py.Dataset) -> NDArray[np.float64]:
    check_size(node.file.filename, "angles or frames", node.size, MAX_VIEWS)
    return np.ravel(node[()]).astype(np.float64)


def in_degrees(angles: NDArray[np.float64], node: h5py.Dataset) -> list[float]:
    """Convert a scan's angles from the unit of this data set."""
    # No usable scan spans under seven degrees.
    radians = _unit(node).startswith("rad") or (not _unit(node) and np.ptp(angles) < 7)
    return list(np.rad2deg(angles) if radians else angles)


def length_mm(group: h5py.Group, *names: str) -> float | None:
    """Return, in mm, the first named length that has a known unit and is not a placeholder."""
    for node in map(group.get, names):
        if isinstance(node, h5py.Dataset) and node.size and (unit := unit_mm(node)):
            length = abs(numbers_of(node)[0]) * unit
            if 0 < length < np.inf:
                return float(length)
    return None


def frames_of(path: Path, node: h5py.Dataset, chosen: NDArray[np.intp] | None = None) -> Frames:
    """Open a stack of detector images, or the chosen ones among them."""
    read = hdf5_reader(node)
    if node.ndim == 2:  # The array is a single averaged flat or dark field.
        return Frames(path, (1, node.shape[0], node.shape[1]), lambda _, rows: read(rows)[None])
    if node.ndim != 3:
        raise InputError(f"{path}: an array of shape {node.shape} is not (view, row, channel)")
    axes = (1, 0, 2) if text_of(node.attrs.get("axes", "")).lower().startswith("y:") else (0, 1, 2)
    count, height, width = (node.shape[axis] for axis in axes)

    def load(frames: slice, rows: slice) -> np.ndarray:
        which = frames if chosen is None else chosen[frames]
        return read((rows, which)).transpose(axes) if axes[0] else read((which, rows))

    block = node.chunks[axes[1]] if node.chunks else height if node.is_virtual else 1
    shape = count if chosen is None else len(chosen), height, width
    return Frames(path, shape, load, block, node.chunks[axes[0]] if node.chunks else 1, node.dtype)


def parallel_setup(path: Path, given: Setup, own: dict[str, Any]) -> Setup:
    """Describe a parallel beam's counts by the file's own keys, and then the geometry file's."""
    if given.axes not in (None, ("view", "row", "channel"), ("view", "slice", "channel")):
        raise InputError(f"{path}: its layout fixes its axes; take `axes` out of the geometry file")
    return given.over(make_setup(path, {"beam": "parallel", "values": "counts", **own}))
