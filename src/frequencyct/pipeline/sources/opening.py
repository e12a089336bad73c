"""Opening a user's input, whatever its kind."""

from os import PathLike
from pathlib import Path

import h5py

from frequencyct.io.errors import format_errors
from frequencyct.io.images.formats import open_images
from frequencyct.io.paths import require_input
from frequencyct.io.projections import arrays
from frequencyct.io.projections.formats import open_projections
from frequencyct.io.projections.geometry_file import Setup, make_setup, read_setup
from frequencyct.io.scanfile import FORMAT
from frequencyct.io.stored import holds_tiff
from frequencyct.io.unread import unread_format
from frequencyct.pipeline.sources.base import FileSource
from frequencyct.pipeline.sources.images import ImageFiles
from frequencyct.pipeline.sources.measured import MeasuredFiles
from frequencyct.pipeline.sources.scans import ScanFile
from frequencyct.scan import InputError, require

_HDF5 = (".h5", ".hdf5", ".hdf", ".nx", ".nxs")
_OPTIONS = {
    "images": ("series",),
    "a scan file": (),
    "projections": ("geometry", "centre", "photons", "remove_stripes"),
}


def open_input(
    path: Path | str,
    series: str | None = None,
    geometry: Path | str | None = None,
    centre: float | None = None,
    photons: float | None = None,
    device: str = "cpu",
    *,
    volume: bool = False,
    remove_stripes: bool = False,
) -> FileSource:
    """Open images, projections or a scan file. Slices are read when `scan` asks for them.

    An option that the input has no use for is an error.

    Args:
        path: The file or folder.
        series: The number or SeriesInstanceUID of a DICOM series, where there are several.
        geometry: The geometry file that describes projections.
        centre: The channel of the centre of rotation. It overrides the geometry file's.
        photons: The incident photons per ray, as a hint that the data can overrule.
        device: The device on which images are projected.
        volume: Whether TIFF files hold a reconstructed volume, and not projections.
        remove_stripes: Whether to remove the stripes of projections, which make rings.

    Example:
        >>> import frequencyct
        >>> frequencyct.open_input("scan.h5").scan([0])
        <Scan: 1 slice of 96 views × 96 channels, fan beam, simulated; images 64 × 64 in HU>
    """
    require(path, str | PathLike, "the input", "a path")
    path, file = Path(path), None if geometry is None else Path(geometry)
    kind = _kind(path, volume)
    keys = {"centre": centre, "photons": photons, "remove_stripes": remove_stripes or None}
    for name, value in {"series": series, "geometry": file, **keys}.items():
        if value is not None and name not in _OPTIONS[kind]:
            raise InputError(f"{path}: --{name.replace('_', '-')} does not apply to {kind}")
    if kind == "images":
        return ImageFiles(open_images(path, series), device)
    if volume:
        raise InputError(f"{path}: --volume does not apply to {kind}; it is for TIFF files")
    if kind == "a scan file":
        return ScanFile(path)
    given = make_setup(path, {name: value for name, value in keys.items() if value is not None})
    return MeasuredFiles(
        open_projections(path, given.over(read_setup(file) if file else Setup())), file
    )


def _kind(path: Path, volume: bool) -> str:
    require_input(path)
    if other := unread_format(path) if path.is_file() else None:
        raise InputError(f"{path}: it is {other}")
    if holds_tiff(path):
        return "images" if volume else "projections"
    if path.is_dir():
        return "images"
    if path.suffix.lower() in arrays.SUFFIXES:
        return "projections"
    with format_errors(path, "HDF5"):
        if path.suffix.lower() not in _HDF5 and not h5py.is_hdf5(path):
            return "images"
        with h5py.File(path, "r") as file:
            return "a scan file" if str(file.attrs.get("format")) == FORMAT else "projections"
