"""The model file: a fitted method's weights and settings, as plain arrays and JSON in HDF5."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from frequencyct.io.errors import format_errors
from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.limits import MAX_LOADED_BYTES, check_size
from frequencyct.io.paths import require_input
from frequencyct.io.provenance import stamp
from frequencyct.scan import InputError

FORMAT = "frequencyct model"
FORMAT_VERSION = 1


class Model(NamedTuple):
    method: str
    settings: dict[str, Any]
    seed: int
    fitted_to: str
    """A digest by which the input that it was fitted to is known again."""
    weights: dict[str, np.ndarray]


def write_model(path: Path, model: Model) -> None:
    with new_hdf5(path) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        description = {name: value for name, value in model._asdict().items() if name != "weights"}
        file.attrs.update(model=json.dumps(description), provenance=stamp({"product": "model"}))
        group = file.create_group("weights", track_order=True)
        for name, values in model.weights.items():
            group.create_dataset(name, data=values, fletcher32=bool(values.ndim and values.size))


def read_model(path: Path) -> Model:
    require_input(path)
    not_one = InputError(f"{path}: not a model file, as --save-model writes")
    if path.is_dir() or not h5py.is_hdf5(path):
        raise not_one
    with format_errors(path, "a model"), h5py.File(path, "r") as file:
        if str(file.attrs.get("format")) != FORMAT:
            raise not_one
        if file.attrs["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: it was written by a newer frequencyct; upgrade to read it")
        arrays, described = dict(file["weights"]), json.loads(file.attrs["model"])
        check_size(path, "bytes", sum(array.nbytes for array in arrays.values()), MAX_LOADED_BYTES)
        weights = {name: np.asarray(array) for name, array in arrays.items()}
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise InputError(f"{path}: its weights hold NaN or infinite values")
        kinds = {"method": str, "settings": dict, "seed": int, "fitted_to": str}
        return Model(
            **{name: kind(described[name]) for name, kind in kinds.items()}, weights=weights
        )
