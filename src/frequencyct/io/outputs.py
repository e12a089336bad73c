"""Writing images a slice at a time. The output's name chooses HDF5, NIfTI, TIFF or DICOM."""

import gzip
import logging
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import nibabel
import numpy as np
import tifffile

from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.images.dicom import DicomVolume
from frequencyct.io.images.dicom_out import write_dicom
from frequencyct.io.images.nifti import SUFFIXES as NIFTI
from frequencyct.io.images.nifti import NiftiVolume
from frequencyct.io.images.volume import Volume
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError

log = logging.getLogger(__name__)

FORMAT = "frequencyct image"
FORMAT_VERSION = 1
HDF5, TIFF = (".h5", ".hdf5"), (".tif", ".tiff")
_NIFTI_GEOMETRY = (
    *("dim", "dim_info", "pixdim", "xyzt_units", "qform_code", "sform_code"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("srow_x", "srow_y", "srow_z"),
)


class Layout(NamedTuple):
    """What is known of the images before the first is made."""

    shape: tuple[int, int, int]
    pixel_mm: float
    unit: str
    provenance: str
    volume: Volume | None
    """The input, if it was a volume of images."""


Writer = Callable[[Path, Iterable[Array]], None]


def writer(path: Path, layout: Layout) -> Writer:
    """Return the writer that this name asks for, or refuse the name before any work is done."""
    name, volume = path.name.lower(), layout.volume
    if name.endswith(HDF5):
        return lambda target, images: _write_hdf5(target, images, layout)
    if name.endswith(TIFF):
        return lambda target, images: _write_tiff(target, images, layout)
    if name.endswith(NIFTI):
        header = _nifti_header(layout)
        if _sheared(header.get_best_affine()):
            log.warning(
                "%s: its slices are sheared, as by a tilted gantry. SimpleITK and 3D Slicer refuse "
                "such a NIfTI file; for them, write DICOM or resample it",
                path,
            )
        return lambda target, images: _write_nifti(target, images, header)
    single = name.endswith(".dcm")
    if path.suffix[1:2].isalpha() and not (single or path.is_dir()):
        raise InputError(
            f"{path}: unknown output format; use .h5, .nii, .nii.gz, .tif, .dcm, or a name "
            "without an extension for a folder of DICOM files"
        )
    if not isinstance(volume, DicomVolume):
        raise InputError(f"{path}: DICOM output needs DICOM input; use .h5, .nii.gz or .tif")
    if single and len(volume) > 1:
        raise InputError(f"{path}: {len(volume)} slices need a folder, not one .dcm file")
    return lambda target, images: write_dicom(target, images, volume, layout.provenance)


def _spacing(layout: Layout) -> tuple[float, float]:
    return layout.volume.spacing_mm if layout.volume else (layout.pixel_mm, layout.pixel_mm)


def _write_hdf5(path: Path, images: Iterable[Array], layout: Layout) -> None:
    with new_hdf5(path) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        file.attrs["provenance"] = layout.provenance
        stack = file.create_dataset("image", layout.shape, np.float32)
        stack.attrs["unit"] = layout.unit
        if layout.unit != "1/pixel":
            stack.attrs["spacing_mm"] = _spacing(layout)
        for index, image in enumerate(images):
            stack[index] = image


def _write_tiff(path: Path, images: Iterable[Array], layout: Layout) -> None:
    """tifffile only lays the file out, because its own writing hides the cause of a failure."""
    down, across = _spacing(layout)
    measured = layout.unit != "1/pixel"
    place = tifffile.imwrite(
        path,
        shape=layout.shape,
        dtype=np.float32,
        bigtiff=4 * math.prod(layout.shape) > 2**32 - 2**25,
        photometric="minisblack",
        resolution=(10 / across, 10 / down) if measured else None,
        resolutionunit="CENTIMETER" if measured else None,
        software=FORMAT,
        metadata={"axes": "ZYX", "unit": layout.unit, "provenance": layout.provenance},
        returnoffset=True,
    )
    assert place, "uncompressed pages lie together"
    with path.open("r+b") as file:
        file.seek(place[0])
        file.writelines(image.astype(np.float32).tobytes() for image in images)


def _sheared(affine: np.ndarray) -> bool:
    products = affine[:3, :3].T @ affine[:3, :3]
    lengths = np.sqrt(np.diag(products))
    return bool((np.triu(np.abs(products), 1) > 1e-4 * np.outer(lengths, lengths)).any())


def _nifti_header(layout: Layout) -> nibabel.Nifti1Header:
    """Make a new header, because the text and extensions of the input's may name the patient."""
    volume = layout.volume
    if isinstance(volume, NiftiVolume):
        header = type(volume.image.header)()
        for key in _NIFTI_GEOMETRY:
            header[key] = volume.image.header[key]
    else:
        header = nibabel.Nifti1Header()
        header.set_data_shape(layout.shape[::-1])
        affine = volume.affine() if volume else np.diag([-1, -1, 1, 0]) * layout.pixel_mm
        affine[3, 3] = 1
        header.set_sform(affine, "scanner" if volume else "aligned")
        # A quaternion cannot hold the shear of a tilted gantry.
        header.set_qform(affine, 0 if _sheared(affine) else int(header["sform_code"]))
        header.set_xyzt_units("unknown" if layout.unit == "1/pixel" else "mm")
    header.set_data_dtype(np.float32)
    header.set_slope_inter(1, 0)
    header["descrip"] = f"{FORMAT}, {layout.unit}; research only, not a medical device"
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", layout.provenance.encode()))
    return header


def _write_nifti(path: Path, images: Iterable[Array], header: nibabel.Nifti1Header) -> None:
    """nibabel's own writer needs the whole volume in memory."""
    with path.open("wb") as raw:
        packed = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", 1, raw, mtime=0) if packed else raw as file:
            header.write_to(file)
            file.write(bytes(header.get_data_offset() - file.tell()))
            for image in images:
                file.write(image.astype(np.float32).tobytes())
