"""Reading reconstructed images in any supported format."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from frequencyct.io.images import itk, nifti
from frequencyct.io.images.bare import BareVolume, holds_bare_images
from frequencyct.io.images.dicom_series import open_dicom
from frequencyct.io.images.tiff import TiffVolume
from frequencyct.io.images.volume import Volume
from frequencyct.io.paths import require_input
from frequencyct.io.stored import holds_tiff
from frequencyct.scan import InputError, require

__all__ = ["Volume", "open_images"]


def open_images(path: Path | str, series: str | None = None) -> Volume:
    """Open CT images, and return a volume whose pixels are read on demand.

    Args:
        path: A DICOM file, a folder or zip archive of DICOM files, a NIfTI, NRRD or MHA file,
            a TIFF stack or folder, a `.npy` file, or an `.h5` file that `denoise` wrote.
        series: The number or SeriesInstanceUID of the DICOM series to open. It is needed only
            if there are several series.

    Example:
        >>> import frequencyct
        >>> volume = frequencyct.open_images("phantom.nii")
        >>> volume
        <Volume: 2 slices of 64 × 64 pixels of 5 mm>
        >>> volume.read().shape, volume.read([-1]).shape, volume.in_hu
        ((2, 64, 64), (1, 64, 64), True)
    """
    require(path, str | PathLike, "the input", "a path")
    path = Path(path)
    require_input(path)
    name = path.name.lower() if path.is_file() else ""
    readers: dict[Callable[[Path], Volume], bool] = {
        nifti.NiftiVolume: name.endswith(nifti.SUFFIXES),
        itk.ItkVolume: name.endswith(itk.SUFFIXES),
        TiffVolume: holds_tiff(path),
        BareVolume: holds_bare_images(path),
    }
    for reader, suits in readers.items():
        if suits and series is not None:
            raise InputError(f"{path}: only DICOM has series to choose from")
        if suits:
            return reader(path)
    return open_dicom(path, series)
