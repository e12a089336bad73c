"""Reading CT images in any supported format."""

from pathlib import Path

from frequencyct.io.images.dicom import open_dicom
from frequencyct.io.images.nifti import SUFFIXES, NiftiVolume
from frequencyct.io.images.volume import Volume
from frequencyct.scan import InputError

__all__ = ["Volume", "open_images"]


def open_images(path: Path | str, series: str | None = None) -> Volume:
    """Open CT images, and return a volume whose pixels are read on demand.

    Args:
        path: A DICOM file, a folder or zip archive of DICOM files, or a NIfTI file.
        series: The number or SeriesInstanceUID of the DICOM series to open. It is needed only
            if there are several series.
    """
    path = Path(path)
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and path.name.lower().endswith(SUFFIXES):
        if series is not None:
            raise InputError(f"{path}: a NIfTI file has no series to choose from")
        return NiftiVolume(path)
    return open_dicom(path, series)
