"""Reading NIfTI volumes."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.imageglobals import LoggingOutputSuppressor
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from frequencyct.io.images.grids import GridVolume, as_stored, scratch_stack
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


class NiftiVolume(GridVolume):
    """A NIfTI volume. Its stored array, in NumPy's order, has voxel (i, j, k) at [k, j, i]."""

    def __init__(self, path: Path) -> None:
        with _reading(path):
            image = nibabel.load(path, mmap=False, keep_file_open=True)
            if not isinstance(image, nibabel.Nifti1Image):
                raise InputError(f"{path}: not a NIfTI image")
            self.image, header = image, image.header
            affine = np.diag([_MM.get(header.get_xyzt_units()[0], 1.0)] * 3 + [1]) @ image.affine
        if len(image.shape) < 2:
            raise InputError(f"{path}: its shape is {image.shape}, which is no image's")
        if image.get_data_dtype().kind not in "iuf":
            raise InputError(f"{path}: it holds colour or complex values, not attenuation")
        super().__init__(
            path, image.shape, affine, bool(header["sform_code"] or header["qform_code"])
        )
        stored = (self.phases, *self._extents[::-1])
        proxy: Any = image.dataobj
        self._stack = proxy.reshape(stored[::-1])
        with _reading(path), ImageOpener(str(path)) as file:
            # gzip compares its checksum only on reaching the end.
            file.seek(proxy.offset + math.prod(stored) * image.get_data_dtype().itemsize - 1)
            if not file.read(2**24):
                raise EOFError
        # Across the stored planes, each slice would need a pass over the whole file.
        self._turned = scratch_stack(path, (len(self), *self.shape)) if self.slice_axis else None
        if self._turned is not None:
            planes = as_stored(self._turned, self)
            for phase, index in np.ndindex(stored[:2]):
                planes[phase, index] = self._plane(phase, index)

    def _plane(self, phase: int, index: int) -> NDArray[np.floating]:
        with _reading(self.path):
            return np.asarray(self._stack[:, :, index, phase], np.float64).T

    def _slice(self, phase: int, index: int) -> NDArray[np.floating]:
        if self._turned is None:
            return self._plane(phase, index)
        return self._turned[phase * len(self) // self.phases + index]
