"""Making sure that an output destroys nothing."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import h5py
import nibabel
import tifffile
from PIL import Image

from frequencyct.io.images.dicom_files import dicom_errors
from frequencyct.io.images.dicom_headers import read_file
from frequencyct.io.images.dicom_out import DERIVATION
from frequencyct.io.outputs import FORMAT, HDF5, NIFTI, TIFF
from frequencyct.scan import InputError


def check_destinations(
    outputs: Sequence[tuple[Path, str]], inputs: Sequence[Path], overwrite: bool = False
) -> None:
    """Each output comes with the `product` that its provenance will name.

    None may be an input, lie in one, or be a folder that holds anything. An existing file is
    replaced only if it is an earlier result of the same kind, or with `overwrite`.
    """
    for index, (path, kind) in enumerate(outputs):
        for source in inputs:
            if _within(path, source):
                place = "inside the input folder" if source.is_dir() else "an input"
                raise InputError(f"{path}: the output is {place}; choose another place")
        for other, _ in outputs[:index]:
            if _within(path, other) or _within(other, path):
                raise InputError(f"{path}: it collides with the other output, {other}")
        home = next((up for up in path.absolute().parents if up.exists()), path)
        if not (home.is_dir() and os.access(home, os.W_OK)):
            raise InputError(f"{path}: cannot write in {home}")
        if path.is_dir():
            if path.name.lower().endswith((*HDF5, *TIFF, *NIFTI, ".dcm", ".png")):
                raise InputError(f"{path}: it is a folder")
            if any(path.iterdir()):
                raise InputError(f"{path}: the folder is not empty; name a new one")
        elif path.exists():
            if not (path.is_file() and path.suffix):
                raise InputError(f"{path}: something else already has this name")
            if not (overwrite or path.stat().st_size == 0 or _marked(path, kind)):
                raise InputError(
                    f"{path}: it exists and is not an earlier result of this kind; pass "
                    "--overwrite to replace it"
                )


def _within(path: Path, other: Path) -> bool:
    """By identity where they exist, which sees through links and letter case."""
    real = path.resolve()
    return any(
        place.samefile(other) if place.exists() and other.exists() else place == other.resolve()
        for place in (real, *real.parents)
    )


def _marked(path: Path, kind: str) -> bool:
    name = path.name.lower()
    with suppress(InputError), dicom_errors(path):
        if name.endswith(HDF5):
            with h5py.File(path, "r") as file:
                return json.loads(file.attrs["provenance"])["product"] == kind
        if name.endswith(TIFF):
            with tifffile.TiffFile(path) as stack:
                return stack.pages.first.software == FORMAT
        if name.endswith(NIFTI):
            header = cast(nibabel.Nifti1Image, nibabel.load(path)).header
            return header["descrip"].item().startswith(FORMAT.encode())
        if name.endswith(".png"):
            with Image.open(path) as picture:
                return picture.info.get("Software") == FORMAT
        with path.open("rb") as dicom:
            return read_file(dicom, path, False).DerivationDescription == DERIVATION
    return False
