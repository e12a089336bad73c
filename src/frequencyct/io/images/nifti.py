"""Reading NIfTI volumes."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.imageglobals import LoggingOutputSuppressor
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from frequencyct.io.images.volume import FAT_HU, Volume, not_hu, value_range
from frequencyct.scan import InputError

SUFFIXES = (".nii", ".nii.gz")
_MM = {"meter": 1000.0, "micron": 0.001}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with LoggingOutputSuppressor():
            yield
    except InputError:
        raise
    except (OSError, EOFError, KeyError, ValueError, zlib.error, ImageFileError, HeaderDataError):
        raise InputError(f"{path}: the NIfTI file is truncated or damaged") from None


class NiftiVolume(Volume):
    """A NIfTI volume, in which voxel (i, j, k) is column i of row j of slice k."""

    def __init__(self, path: Path) -> None:
        with _reading(path):
            image = nibabel.load(path, mmap=False, keep_file_open=True)
            if not isinstance(image, nibabel.Nifti1Image):
                raise InputError(f"{path}: not a NIfTI image")
            self.image, shape = image, image.shape
            self._mm = _MM.get(image.header.get_xyzt_units()[0], 1.0)
        if len(shape) < 2 or any(extent != 1 for extent in shape[3:]):
            raise InputError(f"{path}: its shape is {shape}; only one 2-D or 3-D image is read")
        if image.get_data_dtype().kind not in "iuf":
            raise InputError(f"{path}: it holds colour or complex values, not Hounsfield units")
        across, down = (float(step) * self._mm for step in image.header.get_zooms()[:2])
        super().__init__(path, (*shape, 1)[2], (shape[1], shape[0]), (down, across))
        self._check_values()

    def _check_values(self) -> None:
        """Refuse a damaged file, or values that do not look like HU: NIfTI declares no unit."""
        lows, highs = np.transpose([value_range(self.read([index])) for index in range(len(self))])
        if lows.min() > FAT_HU:
            raise not_hu(self.path, lows.min(), highs.max())
        with _reading(self.path), ImageOpener(str(self.path)) as file:
            # gzip compares its checksum only on reaching the end.
            voxels = len(self) * self.shape[0] * self.shape[1]
            file.seek(voxels * self.image.get_data_dtype().itemsize)
            file.read(2**24)

    def affine(self) -> NDArray[np.float64]:
        return np.diag([self._mm] * 3 + [1]) @ self.image.affine

    def _read(self, index: int) -> NDArray[np.floating]:
        which = (slice(None), slice(None), index, 0, 0, 0, 0)[: len(self.image.shape)]
        with _reading(self.path):
            return np.asarray(self.image.dataobj[which], np.float64).T
