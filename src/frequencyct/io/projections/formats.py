"""Opening measured projections in any supported format, with their flats and darks."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from frequencyct.io.errors import format_errors
from frequencyct.io.projections.arrays import SUFFIXES, open_array, open_field
from frequencyct.io.projections.data_exchange import open_data_exchange
from frequencyct.io.projections.folders import open_folder
from frequencyct.io.projections.frames import Frames, Projections
from frequencyct.io.projections.geometry_file import Files, Setup
from frequencyct.io.projections.helsinki import open_helsinki
from frequencyct.io.projections.nexus import open_nexus
from frequencyct.io.unread import UNSUPPORTED
from frequencyct.scan import InputError


def open_projections(path: Path, setup: Setup) -> Projections:
    """Open a file or folder of projections. The keys of `setup` override what it says itself."""
    return with_fields(path, _open(path, setup))


def with_fields(path: Path, opened: Projections) -> Projections:
    """Give projections the flat and the dark that their setup names, and check them."""
    setup, data = opened.setup, opened.data
    if setup.beam == "fan" and data.shape[1] > 1 and "slice" not in (setup.axes or ()):
        raise InputError(f"{path}: a fan over several detector rows is a cone: {UNSUPPORTED}")
    for name in "flat", "dark":
        given, frames = getattr(setup, name), getattr(opened, name)
        if setup.values != "counts":
            if given is not None:
                raise InputError(
                    f"{path}: a {name} corrects counts, but its values are line integrals"
                )
            frames = None
        elif isinstance(given, Files):
            files = given.find(path)
            frames = Frames.join([open_field(file, data, setup.axes) for file in files])
            opened = replace(opened, files=(*opened.files, *files))
        elif given is not None:
            frames = _level(data, given)
        if frames and frames.shape[1:] != data.shape[1:]:
            raise InputError(
                f"{path}: its detector has {data.shape[1]} × {data.shape[2]} pixels, but its "
                f"{name} has {frames.shape[1]} × {frames.shape[2]}"
            )
        opened = replace(opened, **{name: frames})
    return opened


def _open(path: Path, setup: Setup) -> Projections:
    if path.is_dir():
        return open_folder(path, setup)
    if setup.projections:
        raise InputError(f"{path}: the key `projections` applies only to a folder")
    if path.suffix.lower() in SUFFIXES:
        return open_helsinki(path, setup) or open_array(path, setup)
    with format_errors(path, "HDF5"), h5py.File(path, "r") as file:
        opened = open_data_exchange(path, file, setup) or open_nexus(path, file, setup)
    if not (opened or setup.beam):
        raise InputError(
            f"{path}: not a scan file, Data Exchange, NXtomo or NeXus with an image key; any other "
            "HDF5 array of projections needs a geometry file (--geometry)"
        )
    return opened or open_array(path, setup)


def _level(data: Frames, value: float) -> Frames:
    frame = np.broadcast_to(value, (1, *data.shape[1:]))
    return Frames(data.path, (1, *data.shape[1:]), lambda _, rows: frame[:, rows])
