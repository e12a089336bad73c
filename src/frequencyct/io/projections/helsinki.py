"""The MATLAB structs of the University of Helsinki's scanner, which hold their own geometry."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import whosmat

from frequencyct.io.errors import format_errors
from frequencyct.io.limits import MAX_LOADED_BYTES, check_size
from frequencyct.io.projections.arrays import arrange, matlab_variable
from frequencyct.io.projections.frames import Projections
from frequencyct.io.projections.geometry_file import Setup, make_setup
from frequencyct.io.stored import held
from frequencyct.io.unread import UNSUPPORTED
from frequencyct.scan import InputError

_NAMES = ("CtDataFull", "CtDataLimited", "CtData")


def open_helsinki(path: Path, setup: Setup) -> Projections | None:
    """Open such a file. Return None for any other, or if the geometry file names a variable."""
    if path.suffix.lower() != ".mat" or setup.variable:
        return None
    with format_errors(path, "an array"):
        if not (struct := _struct(path)):
            return None
        sinogram, given = struct
        if sinogram.ndim != 2:
            raise InputError(f"{path}: its sinogram has several detector rows: {UNSUPPORTED}")
        own = {
            "beam": "fan",
            "values": "line_integrals",
            "views": len(sinogram),
            "angles_deg": np.ravel(given["angles"]).tolist(),
            "channel_mm": float(
                given["pixelSizePost" if "pixelSizePost" in given else "pixelSize"]
            ),
            "source_axis_mm": float(given["distanceSourceOrigin"]),
            "source_detector_mm": float(given["distanceSourceDetector"]),
            "pixels": 512 if sinogram.shape[1] == 560 else None,  # The 2022 challenge's grid.
        }
    data = arrange(path, held(sinogram), ("view", "channel"))
    return Projections(data, setup.over(make_setup(path, own)))


def _struct(path: Path) -> tuple[np.ndarray, dict[str, Any]] | None:
    """Return the sinogram and the parameters, from a file of MATLAB's version 7.3 or an older."""
    if not h5py.is_hdf5(path):
        names = [name for name, _, kind in whosmat(path) if name in _NAMES and kind == "struct"]
        if not names:
            return None
        struct = matlab_variable(path, names[0])
        return np.asarray(struct["sinogram"]), struct["parameters"]
    with h5py.File(path, "r") as file:
        group = next((file[name] for name in _NAMES if f"{name}/parameters" in file), None)
        if group is None:
            return None
        if group["sinogram"].ndim != 2:
            raise InputError(f"{path}: its sinogram has several detector rows: {UNSUPPORTED}")
        arrays = {k: v for k, v in group["parameters"].items() if isinstance(v, h5py.Dataset)}
        size = sum(array.nbytes for array in (group["sinogram"], *arrays.values()))
        check_size(path, "bytes", size, MAX_LOADED_BYTES)
        return group["sinogram"][()].T, {key: np.squeeze(x[()]) for key, x in arrays.items()}
