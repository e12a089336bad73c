"""NeXus files whose frames have an `image_key`, with or without the NXtomo definition."""

from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from frequencyct.io.projections.frames import Projections
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.io.projections.hdf5_arrays import MissingFile, node_at
from frequencyct.io.projections.hdf5_values import (
    frames_of,
    in_degrees,
    length_mm,
    numbers_of,
    parallel_setup,
    text_of,
    unit_mm,
)
from frequencyct.io.unread import UNSUPPORTED
from frequencyct.scan import InputError

_PROJECTION, _FLAT, _DARK = 0, 1, 2
# Rays count as parallel up to this ratio of the beam's width to its distance from the source.
_MOST_DIVERGENCE = 0.02
_ANGLE_WORDS = ("rotation", "theta", "angle", "rot")


class _Camera(NamedTuple):
    entry: h5py.Group
    detector: h5py.Group
    frames: h5py.Dataset
    keys: h5py.Dataset


def open_nexus(path: Path, file: h5py.File, setup: Setup) -> Projections | None:
    """Open such a file. Return None for any other, or if the geometry file names another array."""
    named = node_at(file, setup.variable) if setup.variable else None
    cameras = _cameras(file, named) if named is not None or not setup.variable else []
    if len(cameras) > 1:
        raise InputError(
            f"{path}: it holds {len(cameras)} NXtomo entries or cameras; name one as `variable` "
            "in a geometry file"
        )
    return _projections(path, cameras[0], setup) if cameras else None


def _groups(parent: h5py.Group | None) -> list[h5py.Group]:
    return (
        [node for node in map(parent.get, parent) if isinstance(node, h5py.Group)] if parent else []
    )


def _is_nxtomo(entry: h5py.Group) -> bool:
    name = entry.get("definition")
    return (
        isinstance(name, h5py.Dataset) and name.size == 1 and text_of(name[()]).lower() == "nxtomo"
    )


def _cameras(file: h5py.File, named: h5py.HLObject | None) -> list[_Camera]:
    """Find the stacks of images that have keys. Where there are NXtomo entries, only they count."""
    entries = list(dict.fromkeys(g for top in _groups(file) for g in (top, *_groups(top))))
    if named is None:
        entries = [entry for entry in entries if _is_nxtomo(entry)] or entries
    found: dict[h5py.Dataset, _Camera] = {}
    missing: list[str] = []
    for entry in entries:
        for detector in [*_groups(entry.get("instrument")), *_groups(entry)]:
            # The control key also marks the alignment views that follow a scan.
            if not (keys := detector.get("image_key_control") or detector.get("image_key")):
                continue
            try:
                frames = node_at(detector, "data") or node_at(entry, "data/data")
            except MissingFile as error:
                missing += error.names
                continue
            is_camera = (
                isinstance(frames, h5py.Dataset) and frames.ndim == 3 and frames.shape[2] > 1
            )
            if is_camera and named in (None, entry, detector, frames):
                found.setdefault(frames, _Camera(entry, detector, frames, keys))
    if missing and not found:
        raise MissingFile(file.filename, *dict.fromkeys(missing))
    return list(found.values())


def _angles(camera: _Camera, views: NDArray[np.intp]) -> list[float] | None:
    """Return the rotation angles: NXtomo's, or else those that are plotted with the frames.

    Angles that were read back from the stage are preferred to those that it was set to.
    """
    places = [(camera.entry, f"{group}/rotation_angle") for group in ("sample", "data")]
    for group in _groups(camera.entry):
        names = [name for name in group if any(word in name.lower() for word in _ANGLE_WORDS)]
        if group.get("data") == camera.frames:
            places += [(group, name) for name in sorted(names, key=lambda n: n.endswith("_set"))]
    missing = None
    for group, name in places:
        try:
            node = node_at(group, name)
        except MissingFile as error:
            missing = missing or error
            continue
        if not isinstance(node, h5py.Dataset):
            continue
        if node.size == len(camera.frames) and np.ptp(angles := numbers_of(node)[views]) > 0:
            return in_degrees(angles, node)
        if name.endswith("/rotation_angle") and node.size != len(camera.frames):
            raise InputError(f"{group.file.filename}: its frames and angles differ in number")
    if missing:
        raise missing
    return None


def _flips(path: Path, detector: h5py.Group) -> tuple[bool, bool]:
    """Return whether the frames are stored upside down, and whether left and right are swapped."""
    up_down, left_right = (
        name in detector and bool(np.ravel(detector[name][()])[0])
        for name in ("y_flipped", "x_flipped")
    )
    for group in _groups(detector):
        kind = text_of(group.attrs.get("NX_class", ""))
        for node in group.values() if kind.replace("_", "") == "NXtransformations" else ():
            if text_of(getattr(node, "attrs", {}).get("transformation_type", "")) != "rotation":
                continue
            angle = numbers_of(node)[0]
            radians = text_of(node.attrs.get("units", "")).lower().startswith("rad")
            half_turns = angle / (np.pi if radians else 180)
            axis = np.abs(np.ravel(node.attrs["vector"])).argmax()
            if abs(half_turns - round(half_turns)) > 0.05:
                raise InputError(f"{path}: its detector is turned, which is not supported")
            if round(half_turns) % 2:
                up_down, left_right = up_down ^ (axis != 1), left_right ^ (axis != 0)
    return bool(up_down), bool(left_right)


def _projections(path: Path, camera: _Camera, setup: Setup) -> Projections:
    entry, detector, keys = camera.entry, camera.detector, numbers_of(camera.keys)
    if len(keys) != len(camera.frames):
        raise InputError(f"{path}: its frames and image keys differ in number")
    views, flats, darks = (np.flatnonzero(keys == key) for key in (_PROJECTION, _FLAT, _DARK))
    flips = _flips(path, detector)
    data = frames_of(path, camera.frames, views).flipped(*flips)
    # The pixel that counts is the one at the sample, after any optics.
    effective = length_mm(entry, "sample/x_pixel_size") or length_mm(
        detector, "x_magnified_pixel_size"
    )
    pitch = effective or length_mm(detector, "x_pixel_size")
    for axis in "xyz":
        moves = entry.get(f"sample/{axis}_translation")
        if moves is not None and moves.size == len(keys):
            travel = np.ptp(numbers_of(moves)[views]) * (unit_mm(moves) or 1.0)
            if travel > (pitch or 1e-3):
                raise InputError(
                    f"{path}: the sample moves along {axis} as it turns: {UNSUPPORTED}"
                )
    source = length_mm(entry, "instrument/source/distance")
    if source and pitch and setup.beam is None:
        distance = source + (0 if effective else length_mm(detector, "distance") or 0)
        if data.shape[2] * pitch > _MOST_DIVERGENCE * distance:
            raise InputError(f"{path}: its source is near, so its beam diverges: {UNSUPPORTED}")
    angles = None if setup.gives_angles else _angles(camera, views)
    own = {"channel_mm": pitch, "views": len(views), "angles_deg": angles}
    flat, dark = (
        frames_of(path, camera.frames, kind).flipped(*flips) if len(kind) else None
        for kind in (flats, darks)
    )
    return Projections(data, parallel_setup(path, setup, own), flat, dark)
