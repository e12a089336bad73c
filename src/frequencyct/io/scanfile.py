"""The scan file: noisy sinograms, their geometry and their noise model, in HDF5."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from frequencyct.io.atomic import atomic
from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.limits import MAX_CHANNELS, MAX_SLICES, MAX_VIEWS, check_size
from frequencyct.io.provenance import stamp
from frequencyct.physics.embedding import blank, mark_padding, measured_pixels
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.in_images import ImageNoise
from frequencyct.physics.noise.model import PARAMETERS, NoiseModel
from frequencyct.physics.units import to_hu
from frequencyct.scan import InputError, Originals, Scan

FORMAT = "frequencyct scan"
NEWEST_VERSION = 2
_USUAL = {"detector": "flat", "overhang": 0}
"""The parts of a geometry that version 1 lacks. They are written only where they differ."""


def write_scan(path: Path, parts: Iterable[Scan], record: Mapping[str, Any]) -> None:
    """Write consecutive parts of one scan as they arrive. `record` says how it was made.

    The file gets the lowest version of the format that can hold it.
    """
    noises: list[NoiseModel] = []
    with atomic(path) as scratch, new_hdf5(scratch) as file:
        for part in parts:
            if "sinogram" not in file:
                _write_header(file, part, record)
            file.append("sinogram", part.sinogram.astype(np.float32))
            file.append("numbers", np.array(part.numbers))
            if part.image is not None:
                file.append("attenuation", part.image)
            for name, stack in part.originals._asdict().items() if part.originals else ():
                file.append(f"originals/{name}", stack)
            if part.noise:
                plain = NoiseModel(*(getattr(part.noise, name) for name in PARAMETERS))
                noises += [plain.take([index]) for index in range(len(part))]
        if noises:
            _write_noise(file.create_group("noise"), NoiseModel.join(noises), len(noises))
        newer = "originals" in file or len(file.get("noise", ()))
        file.attrs["format_version"] = 2 if newer or _USUAL.keys() & file["geometry"].attrs else 1


def _write_header(file: h5py.File, scan: Scan, record: Mapping[str, Any]) -> None:
    file.attrs.update(format=FORMAT, origin=scan.origin, provenance=stamp(record))
    if scan.mu_water is not None:
        file.attrs["mu_water"] = scan.mu_water
    geometry, group = asdict(scan.geometry), file.create_group("geometry")
    group["angles_deg"] = geometry.pop("angles_deg")
    group.attrs.update({key: x for key, x in geometry.items() if x != _USUAL.get(key)})


def _write_noise(group: h5py.Group, noise: NoiseModel, slices: int) -> None:
    for name in PARAMETERS:
        if np.ndim(values := getattr(noise, name)):
            group[name] = values * np.ones((slices, 1, 1))
        elif name != "spectrum" or values != 1:  # Version 1 knows of no spectrum.
            group.attrs[name] = values


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            if file.attrs["format_version"] > NEWEST_VERSION:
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
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (OSError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a readable scan file: {error}") from None


def count_slices(path: Path) -> int:
    with _opened(path) as file:
        return len(file["sinogram"])


def read_scan(path: Path | str, indices: Sequence[int] | None = None) -> Scan:
    """Read a scan file.

    Args:
        path: A file that `frequencyct simulate`, `--sinogram` or a study wrote.
        indices: The slices to read, in increasing order. By default, all of them.

    Example:
        >>> import frequencyct
        >>> frequencyct.read_scan("scan.h5", [1]).sinogram.shape
        (1, 96, 96)
    """
    chosen = slice(None) if indices is None else list(indices)
    with _opened(Path(path)) as file:
        angles = tuple(file["geometry/angles_deg"][:].tolist())
        image = file["attenuation"][chosen] if "attenuation" in file else None
        originals = None
        if "originals" in file:
            originals = Originals(*(file["originals"][name][chosen] for name in Originals._fields))
        scan = Scan(
            sinogram=file["sinogram"][chosen].astype(np.float32),
            geometry=Geometry(angles_deg=angles, **_attributes(file["geometry"])),
            noise=_read_noise(file, chosen, image, originals) if "noise" in file else None,
            origin=file.attrs["origin"],
            mu_water=_attributes(file).get("mu_water"),
            image=image,
            numbers=tuple(file["numbers"][chosen].tolist()),
            originals=originals,
        )
    if not all(np.isfinite(a).all() for a in (scan.sinogram, scan.image) if a is not None):
        raise InputError(f"{path}: the sinogram holds NaN or infinite values")
    return scan


def _read_noise(
    file: h5py.File, chosen: slice | list[int], image: Array | None, originals: Originals | None
) -> NoiseModel:
    group, (slices, views, channels) = file["noise"], file["sinogram"].shape
    parameters = _attributes(group)
    for name, values in group.items():
        lengths = values.shape[-1:] if name == "spectrum" else (1, channels)
        if values.shape not in {(slices, v, c) for v in (1, views) for c in lengths}:
            raise InputError(f"/noise/{name} has the shape {values.shape}, unlike the sinogram")
        parameters[name] = values[chosen]
    if image is None:
        return NoiseModel(**parameters)
    water = float(file.attrs["mu_water"])
    if originals is None:
        measured = np.stack([~blank(hu) for hu in to_hu(image, water)])
    else:
        measured = measured_pixels(mark_padding(*originals))
    return ImageNoise(**parameters, images=image, measured=measured, mu_water=water)


def _attributes(node: h5py.HLObject) -> dict[str, Any]:
    return {key: np.asarray(value).item() for key, value in node.attrs.items()}
