"""Opening a user's input, whatever its kind."""

from pathlib import Path

import h5py

from frequencyct.io.images.formats import open_images
from frequencyct.io.projections import arrays
from frequencyct.io.projections.frames import format_errors
from frequencyct.io.projections.geometry_file import Setup, make_setup, read_setup
from frequencyct.io.projections.tomography import open_tomography
from frequencyct.io.scanfile import FORMAT
from frequencyct.io.unread import unread_format
from frequencyct.pipeline.sources.base import FileSource
from frequencyct.pipeline.sources.images import ImageFiles
from frequencyct.pipeline.sources.measured import MeasuredFiles
from frequencyct.pipeline.sources.scans import ScanFile
from frequencyct.scan import InputError

_HDF5 = (".h5", ".hdf5", ".hdf", ".nx", ".nxs")


def open_input(
    path: Path | str,
    series: str | None = None,
    geometry: Path | str | None = None,
    centre: float | None = None,
    photons: float | None = None,
    device: str = "cpu",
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
    """
    path, file = Path(path), None if geometry is None else Path(geometry)
    kind = _kind(path)
    options = {"series": series, "geometry": file, "centre": centre, "photons": photons}
    allowed = {"images": ["series"], "a scan file": []}.get(kind, ["geometry", "centre", "photons"])
    for name, value in options.items():
        if value is not None and name not in allowed:
            raise InputError(f"{path}: --{name} does not apply to {kind}")
    if kind == "images":
        return ImageFiles(open_images(path, series), device)
    if kind == "a scan file":
        return ScanFile(path)
    given = {name: options[name] for name in ("centre", "photons") if options[name] is not None}
    setup = make_setup(path, given).over(read_setup(file) if file else Setup())
    projections = open_tomography(path, setup) if kind == "HDF5 projections" else None
    if kind == "HDF5 projections" and not (projections or file):
        raise InputError(
            f"{path}: not a scan file, Data Exchange or NXtomo; any other HDF5 array of "
            "projections needs a geometry file (--geometry)"
        )
    return MeasuredFiles(projections or arrays.open_array(path, setup), file)


def _kind(path: Path) -> str:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        with format_errors(path, "a folder"):
            visible = sum(entry.name[0] != "." for entry in path.iterdir())
            return "projections" if len(arrays.tiff_files(path)) > visible / 2 else "images"
    if other := unread_format(path):
        raise InputError(f"{path}: it is {other}")
    if path.suffix.lower() in arrays.SUFFIXES:
        return "projections"
    with format_errors(path, "HDF5"):
        if path.suffix.lower() not in _HDF5 and not h5py.is_hdf5(path):
            return "images"
        with h5py.File(path, "r") as file:
            return "a scan file" if str(file.attrs.get("format")) == FORMAT else "HDF5 projections"
