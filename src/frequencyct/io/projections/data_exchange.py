"""Data Exchange, the HDF5 layout of the APS, the ALS and TomoPy."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from frequencyct.io.projections.frames import Projections
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.io.projections.hdf5_arrays import node_at
from frequencyct.io.projections.hdf5_values import (
    frames_of,
    in_degrees,
    length_mm,
    numbers_of,
    parallel_setup,
)
from frequencyct.scan import InputError

_DETECTOR = "measurement/instrument/detector"
_ROTATIONS = ("process/acquisition/rotation", "process/acquisition/setup")


def open_data_exchange(path: Path, file: h5py.File, setup: Setup) -> Projections | None:
    """Open such a file. Return None for any other, or if the geometry file names another array."""
    chosen = (setup.variable or "exchange").strip("/").replace(".", "/")
    if chosen not in ("exchange", "exchange/data") or node_at(file, "exchange/data") is None:
        return None
    group = file["exchange"]
    data = frames_of(path, group["data"])
    flat, dark = (
        frames_of(path, node) if node is not None and node.size else None
        for node in (node_at(group, name) for name in ("data_white", "data_dark"))
    )
    # `pixel_size` is not used: it is the camera's own, and ignores the optics' magnification.
    sizes = (f"{_DETECTOR}/{name}" for name in ("x_actual_pixel_size", "actual_pixel_size_x"))
    own: dict[str, Any] = {"channel_mm": length_mm(file, *sizes), "views": data.shape[0]}
    if (theta := node_at(group, "theta")) is not None and theta.size:
        own["angles_deg"] = in_degrees(numbers_of(theta), theta)
    elif not setup.gives_angles:
        own["angles_deg"] = _planned_angles(path, file, data.shape[0])
    return Projections(data, parallel_setup(path, setup, own), flat, dark)


def _planned_angles(path: Path, file: h5py.File, views: int) -> list[float] | None:
    """Return the angles that the acquisition's settings imply. A range includes both its ends."""

    def setting(*names: str) -> h5py.Dataset | None:
        nodes = (file.get(f"{group}/{name}") for group in _ROTATIONS for name in names)
        return next((node for node in nodes if isinstance(node, h5py.Dataset) and node.size), None)

    count, start = setting("num_angles"), setting("rotation_start", "start")
    first, places = numbers_of(start)[0] if start else 0.0, np.arange(views)
    if count and numbers_of(count)[0] != views:
        raise InputError(
            f"{path}: it has {views} views of the {numbers_of(count)[0]:g} that were planned, and "
            "no `theta`; give their angles in a geometry file"
        )
    if step := setting("rotation_step", "step"):
        return in_degrees(first + places * numbers_of(step)[0], step)
    if end := setting("rotation_end", "end"):
        return in_degrees(np.linspace(first, numbers_of(end)[0], views), end)
    if turn := setting("range"):
        return in_degrees(first + np.linspace(0, numbers_of(turn)[0], views), turn)
    return None
