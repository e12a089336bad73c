"""Writing images a slice at a time. The output's name chooses its format."""

import gzip
import logging
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
import tifffile

from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.images import itk
from frequencyct.io.images.dicom import DicomVolume
from frequencyct.io.images.dicom_out import write_dicom
from frequencyct.io.images.grids import GridVolume
from frequencyct.io.images.nifti import SUFFIXES as NIFTI
from frequencyct.io.images.nifti import NiftiVolume
from frequencyct.io.images.tiff import TiffVolume
from frequencyct.io.images.volume import Volume
from frequencyct.io.scratch import RowStore
from frequencyct.io.stored import TIFF
from frequencyct.physics.geometry import Array
from frequencyct.scan import InputError

log = logging.getLogger(__name__)

FORMAT = "frequencyct image"
FORMAT_VERSION = 1
HDF5 = (".h5", ".hdf5")
_NIFTI_GEOMETRY = (
    *("dim", "dim_info", "pixdim", "xyzt_units", "qform_code", "sform_code"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("srow_x", "srow_y", "srow_z", "toffset"),
)


class Layout(NamedTuple):
    """What is known of the images before the first is made."""

    shape: tuple[int, int]
    """The shape of one slice."""
    slices: range
    """The slices of the input that are written, from each of its phases."""
    pixel_mm: float
    unit: str
    provenance: str
    volume: Volume | None
    """The input, if it was a volume of images."""

    @property
    def indices(self) -> list[int]:
        """The input's index for each image, counting on through its phases."""
        starts = (
            range(0, len(self.volume), len(self.volume) // self.volume.phases)
            if self.volume
            else [0]
        )
        return [start + index for start in starts for index in self.slices]

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """The shape of the output's array, whose axes are those of an input volume's."""
        shape, phases = list(self.shape), self.volume.phases if self.volume else 1
        shape.insert(self.volume.slice_axis if self.volume else 0, len(self.slices))
        return (phases, *shape) if phases > 1 else tuple(shape)

    @property
    def shift(self) -> np.ndarray:
        """The matrix from the output's voxels to the input's."""
        matrix = np.eye(4)
        matrix[2 - self.volume.slice_axis if self.volume else 2, 3] = self.slices.start
        return matrix

    @property
    def has_spacing(self) -> bool:
        return self.volume.has_spacing if self.volume else self.unit != "1/pixel"

    def affine(self) -> np.ndarray:
        step = self.pixel_mm
        whole = self.volume.affine() if self.volume else np.diag([-step, -step, step, 1])
        return whole @ self.shift

    def spacing_mm(self) -> tuple[float, float]:
        """Return the distances between the stored array's rows, and between its columns."""
        if self.volume and not self.volume.slice_axis:
            return self.volume.spacing_mm
        across, down = np.linalg.norm(self.affine()[:3, :2], axis=0).tolist()
        return down, across


Writer = Callable[[Path, Iterable[Array]], None]


def writer(path: Path, layout: Layout) -> Writer:
    """Return the writer that this name asks for, or refuse the name before any work is done."""
    write, volume = _plane_writer(path, layout), layout.volume
    if not (volume and volume.slice_axis):
        return write

    def turning(target: Path, images: Iterable[Array]) -> None:
        count, (rows, columns) = len(layout.slices), layout.shape
        store = RowStore.of(images, (volume.phases * count, rows, columns))
        planes = (
            store.read(row, range(phase * count, (phase + 1) * count))
            for phase, row in np.ndindex(volume.phases, rows)
        )
        write(target, (plane if volume.slice_axis == 1 else plane.T for plane in planes))

    return turning


def _plane_writer(path: Path, layout: Layout) -> Writer:
    """Return a writer that takes the planes of the stored array, which usually are the slices."""
    name, volume = path.name.lower(), layout.volume
    if name.endswith(itk.WRITTEN):
        itk.check_memory(path, math.prod(layout.stored_shape))
        rest = layout.stored_shape, layout.affine(), volume, layout.provenance
        return lambda target, images: itk.write_itk(target, images, *rest)
    if name.endswith(HDF5):
        return lambda target, images: _write_hdf5(target, images, layout)
    if name.endswith(TIFF):
        return lambda target, images: _write_tiff(target, images, layout, layout.stored_shape)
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
            f"{path}: unknown output format; use .h5, .nii, .nii.gz, .nrrd, .mha, .tif, .dcm, or "
            "a name without an extension for a folder of DICOM or TIFF files"
        )
    if isinstance(volume, TiffVolume) and not single:
        return lambda target, images: _write_tiff_folder(target, images, layout)
    if not isinstance(volume, DicomVolume):
        raise InputError(f"{path}: DICOM output needs DICOM input; use .h5, .nii.gz or .tif")
    if single and len(layout.indices) > 1:
        raise InputError(f"{path}: {len(layout.indices)} slices need a folder, not one .dcm file")
    return lambda target, images: write_dicom(
        target, zip(layout.indices, images, strict=True), volume, layout.provenance
    )


def _write_hdf5(path: Path, images: Iterable[Array], layout: Layout) -> None:
    with new_hdf5(path) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        file.attrs["provenance"] = layout.provenance
        stack = file.create_dataset("image", layout.stored_shape, np.float32)
        stack.attrs["unit"] = layout.unit
        if layout.has_spacing:
            stack.attrs["spacing_mm"] = layout.spacing_mm()
        for index, image in zip(np.ndindex(stack.shape[:-2]), images, strict=True):
            stack[index] = image


def _write_tiff_folder(folder: Path, images: Iterable[Array], layout: Layout) -> None:
    folder.mkdir()
    for index, image in zip(layout.indices, images, strict=True):
        _write_tiff(folder / f"{index + 1:05}.tif", [image], layout, image.shape)


def _write_tiff(
    path: Path, images: Iterable[Array], layout: Layout, shape: tuple[int, ...]
) -> None:
    """tifffile only lays the file out, because its own writing hides the cause of a failure."""
    (down, across), volume = layout.spacing_mm(), layout.volume
    big, measured = 4 * math.prod(shape) > 2**32 - 2**25, layout.has_spacing
    metadata: dict[str, Any] = {"unit": layout.unit, "provenance": layout.provenance}
    imagej = isinstance(volume, TiffVolume) and volume.for_imagej and not big
    if imagej:
        metadata = {"Info": layout.provenance}
    if isinstance(volume, GridVolume | TiffVolume) and measured:
        step = float(np.linalg.norm(volume.affine()[:3, 2]))
        metadata |= {"unit": "cm", "spacing": step / 10} if imagej else {"slice_mm": step}
    place = tifffile.imwrite(
        path,
        shape=shape,
        dtype=np.float32,
        bigtiff=big,
        imagej=imagej,
        photometric="minisblack",
        resolution=(10 / across, 10 / down) if measured else None,
        resolutionunit="CENTIMETER" if measured else None,
        software=FORMAT,
        metadata={"axes": "TZYX"[-len(shape) :], **metadata},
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


def _move_origin(header: nibabel.Nifti1Header, shift: np.ndarray) -> None:
    """Move both of a header's placements."""
    if header["qform_code"]:
        for key, place in zip("xyz", (header.get_qform() @ shift)[:3, 3], strict=True):
            header[f"qoffset_{key}"] = place
    if header["sform_code"]:
        header.set_sform(header.get_sform() @ shift, int(header["sform_code"]))


def _nifti_header(layout: Layout) -> nibabel.Nifti1Header:
    """Make a new header, because the text and extensions of the input's may name the patient."""
    volume = layout.volume
    if isinstance(volume, NiftiVolume):
        header = type(volume.image.header)()
        for key in _NIFTI_GEOMETRY:
            header[key] = volume.image.header[key]
        header["dim"][3 - volume.slice_axis] = len(layout.slices)
        if layout.slices.start:
            _move_origin(header, layout.shift)
    else:
        header = nibabel.Nifti1Header()
        header.set_data_shape(layout.stored_shape[::-1])
        affine = layout.affine()
        header.set_sform(affine, "scanner" if volume else "aligned")
        # A quaternion cannot hold the shear of a tilted gantry.
        header.set_qform(affine, 0 if _sheared(affine) else int(header["sform_code"]))
        header.set_xyzt_units("mm" if layout.has_spacing else "unknown")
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
