"""CT images in, whatever their format."""

from pathlib import Path

from frequencyct.io.images.dicom import open_dicom
from frequencyct.io.images.nifti import SUFFIXES, NiftiVolume
from frequencyct.io.images.volume import Volume
from frequencyct.scan import InputError

__all__ = ["Volume", "open_images"]


def open_images(path: Path | str, series: str | None = None) -> Volume:
    """A DICOM file, folder or zip archive, or a NIfTI file. Pixels are read on demand.

    Where there are several DICOM series, `series` is the number or SeriesInstanceUID of one.
    """
    path = Path(path)
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and path.name.lower().endswith(SUFFIXES):
        if series is not None:
            raise InputError(f"{path}: a NIfTI file has no series to choose from")
        return NiftiVolume(path)
    return open_dicom(path, series)
