"""The scan file: noisy sinograms, their geometry and their noise model, in HDF5."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from frequencyct.io.atomic import atomic
from frequencyct.io.limits import MAX_CHANNELS, MAX_SLICES, MAX_VIEWS, check_size
from frequencyct.io.provenance import stamp
from frequencyct.physics.geometry import Geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.scan import InputError, Scan

FORMAT = "frequencyct scan"
FORMAT_VERSION = 1


def append(file: h5py.File, name: str, stack: np.ndarray) -> None:
    """Add slices to a data set that grows, one chunk a slice."""
    shape = stack.shape[1:]
    if name not in file:
        chunks = (1, *shape) if shape else True
        file.create_dataset(name, (0, *shape), stack.dtype, maxshape=(None, *shape), chunks=chunks)
    file[name].resize(len(file[name]) + len(stack), axis=0)
    file[name][-len(stack) :] = stack


def write_scan(path: Path, parts: Iterable[Scan], record: Mapping[str, Any]) -> None:
    """Write consecutive parts of one scan as they arrive. `record` says how it was made."""
    with atomic(path) as scratch, h5py.File(scratch, "w") as file:
        for part in parts:
            if "sinogram" not in file:
                _write_header(file, part, record)
            append(file, "sinogram", part.sinogram.astype(np.float32))
            append(file, "numbers", np.array(part.numbers))
            if part.image is not None:
                append(file, "attenuation", part.image)


def _write_header(file: h5py.File, scan: Scan, record: Mapping[str, Any]) -> None:
    file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, origin=scan.origin)
    file.attrs["provenance"] = stamp(record)
    if scan.mu_water is not None:
        file.attrs["mu_water"] = scan.mu_water
    geometry, group = asdict(scan.geometry), file.create_group("geometry")
    group["angles_deg"] = geometry.pop("angles_deg")
    group.attrs.update(geometry)
    if scan.noise:
        file.create_group("noise").attrs.update(asdict(scan.noise))


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise InputError("it was written by a newer frequencyct; upgrade to read it")
            slices, views, channels = file["sinogram"].shape
            if not slices:
                raise InputError("it has no slices")
            check_size("/sinogram", "slices", slices, MAX_SLICES)
            check_size(
                "/sinogram", "views", max(views, file["geometry/angles_deg"].size), MAX_VIEWS
            )
            check_size("/sinogram", "channels", channels, MAX_CHANNELS)
            check_size("/geometry", "pixels a side", file["geometry"].attrs["pixels"], MAX_CHANNELS)
            yield file
    except (OSError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a readable scan file: {error}") from None


def count_slices(path: Path) -> int:
    with _opened(path) as file:
        return len(file["sinogram"])


def read_scan(path: Path, indices: Sequence[int] | None = None) -> Scan:
    """All of a scan file, or the slices at these increasing indices."""
    chosen = slice(None) if indices is None else list(indices)
    with _opened(path) as file:
        angles = tuple(file["geometry/angles_deg"][:].tolist())
        scan = Scan(
            sinogram=file["sinogram"][chosen].astype(np.float32),
            geometry=Geometry(angles_deg=angles, **_attributes(file["geometry"])),
            noise=NoiseModel(**_attributes(file["noise"])) if "noise" in file else None,
            origin=file.attrs["origin"],
            mu_water=_attributes(file).get("mu_water"),
            image=file["attenuation"][chosen] if "attenuation" in file else None,
            numbers=tuple(file["numbers"][chosen].tolist()),
        )
    if not all(np.isfinite(a).all() for a in (scan.sinogram, scan.image) if a is not None):
        raise InputError(f"{path}: the sinogram holds NaN or infinite values")
    return scan


def _attributes(node: h5py.HLObject) -> dict[str, Any]:
    return {key: np.asarray(value).item() for key, value in node.attrs.items()}
