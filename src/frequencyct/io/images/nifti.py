"""Reading NIfTI volumes."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import nibabel
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.filebasedimages import ImageFileError
from nibabel.imageglobals import LoggingOutputSuppressor
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from frequencyct.io.images.grids import GridVolume
from frequencyct.io.scratch import BUFFER_BYTES, RowStore, scratch_file
from frequencyct.scan import InputError

SUFFIXES = (".nii", ".nii.gz")
_MM = {"meter": 1000.0, "micron": 0.001}
_DAMAGED = "the NIfTI file is truncated or damaged"
_MOST_PACKED = 1032  # gzip can pack no data by more than this factor.


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with LoggingOutputSuppressor():
            yield
    except InputError:
        raise
    except (OSError, EOFError, KeyError, ValueError, zlib.error, ImageFileError, HeaderDataError):
        raise InputError(f"{path}: {_DAMAGED}") from None


def _parts(path: Path) -> Iterator[bytes]:
    with _reading(path), ImageOpener(str(path)) as file:
        while part := file.read(2**20):
            yield part


class NiftiVolume(GridVolume):
    """A NIfTI volume. Its stored array, in NumPy's order, has voxel (i, j, k) at [k, j, i]."""

    def __init__(self, path: Path) -> None:
        with _reading(path):
            image = nibabel.load(path, mmap=False)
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
        proxy: Any = image.dataobj
        shape = (*self._extents, self.phases)
        size = proxy.offset + math.prod(shape) * proxy.dtype.itemsize
        content: Any = str(path)
        if path.suffix.lower() == ".gz":
            content = self._unpacked(size)
        elif path.stat().st_size < size:
            raise InputError(f"{path}: {_DAMAGED}")
        layout = shape, proxy.dtype, proxy.offset, proxy.slope, proxy.inter
        self._stack = ArrayProxy(content, layout, mmap=False, keep_file_open=True)
        self._turned = None
        if self.slice_axis:  # Across the stored planes, each slice would need a pass over the file.
            planes = (self._plane(*place) for place in np.ndindex(shape[:1:-1]))
            turned = (plane if self.slice_axis == 1 else plane.T for plane in planes)
            count, slices = self.phases * self.shape[0], len(self) // self.phases
            self._turned = RowStore.of(turned, (count, slices, self.shape[1]))

    def window(self) -> tuple[float, float] | None:
        low, high = (float(self.image.header[key]) for key in ("cal_min", "cal_max"))
        return (low, high) if 0 < high - low < math.inf else None

    def _unpacked(self, size: int) -> IO[bytes]:
        """A gzip stream can only be read from its start, and has its checksum at its end."""
        if size > _MOST_PACKED * self.path.stat().st_size:
            raise InputError(f"{self.path}: {_DAMAGED}")
        copy = scratch_file(self, size)
        for part in _parts(self.path):
            copy.write(part)
            if copy.tell() > size + BUFFER_BYTES:
                break
        if copy.tell() < size:
            raise InputError(f"{self.path}: {_DAMAGED}")
        return copy

    def _plane(self, phase: int, index: int) -> NDArray[np.floating]:
        with _reading(self.path):
            return np.asarray(self._stack[:, :, index, phase], np.float64).T

    def _slice(self, phase: int, index: int) -> NDArray[np.floating]:
        if self._turned is None:
            return self._plane(phase, index)
        return self._turned.read(index, range(phase * self.shape[0], (phase + 1) * self.shape[0]))
