"""Reading and writing NRRD and MetaImage (MHA) volumes, through SimpleITK."""

import errno
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frequencyct.io.images.grids import GridVolume
from frequencyct.io.images.volume import Volume
from frequencyct.io.limits import check_size
from frequencyct.io.linked import linked_files
from frequencyct.physics.geometry import Array
from frequencyct.physics.resources import memory_bytes
from frequencyct.scan import InputError

WRITTEN = (".nrrd", ".mha")
SUFFIXES = (*WRITTEN, ".nhdr", ".mhd")
_TO_RAS = np.diag([-1.0, -1, 1, 1])
_BYTES_A_VOXEL = 12  # SimpleITK holds the input and the output whole.


def _library() -> Any:
    import SimpleITK

    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)
    return SimpleITK


def check_memory(path: Path, voxels: int) -> None:
    check_size(
        path, "voxels, which this format holds in memory,", voxels, memory_bytes() // _BYTES_A_VOXEL
    )


class ItkVolume(GridVolume):
    """An NRRD or MetaImage volume. Its phases are a fourth axis, or a list at each voxel."""

    def __init__(self, path: Path) -> None:
        itk = _library()
        reader = itk.ImageFileReader()
        reader.SetFileName(str(path))
        kind, module = ("NRRD", "Nrrd") if path.suffix[1] in "nN" else ("MetaImage", "Meta")
        reader.SetImageIO(f"{module}ImageIO")
        try:
            reader.ReadImageInformation()
            listed = reader.GetNumberOfComponents()
            check_memory(path, math.prod(reader.GetSize()) * listed)
            self.image = image = reader.Execute()
        except RuntimeError:  # Its message may quote the header.
            raise InputError(
                f"{path}: the {kind} file is truncated or damaged, or its data file is missing"
            ) from None
        array, sides = itk.GetArrayViewFromImage(image), image.GetDimension()
        colour = listed in (3, 4) and array.dtype == np.uint8
        if array.dtype.kind not in "iuf" or colour or (listed > 1 and sides != 3) or sides > 4:
            raise InputError(
                f"{path}: it holds colours, vectors or complex values, not attenuation"
            )
        steps = np.reshape(image.GetDirection(), (sides, sides)) * image.GetSpacing()
        affine, used = np.eye(4), min(sides, 3)
        affine[:used, :used], affine[:used, 3] = steps[:used, :used], image.GetOrigin()[:used]
        extents = (*image.GetSize(), listed) if listed > 1 else image.GetSize()
        super().__init__(path, extents, _TO_RAS @ affine, True)
        self.files += tuple(linked_files(path))
        array = np.moveaxis(array, -1, 0) if listed > 1 else array
        self._array = array.reshape(self.phases, *self._extents[::-1])

    def _slice(self, phase: int, index: int) -> NDArray[np.floating]:
        return np.moveaxis(self._array[phase], self.slice_axis, 0)[index]


def write_itk(
    path: Path,
    planes: Iterable[Array],
    shape: tuple[int, ...],
    affine: NDArray[np.float64],
    volume: Volume | None,
    provenance: str,
) -> None:
    """Write the planes of an array of this shape. No text of the input's header is copied."""
    itk, like = _library(), volume.image if isinstance(volume, ItkVolume) else None
    listed = len(shape) > 3 and (like is None or like.GetDimension() == 3)
    whole = (1, *shape)[-like.GetDimension() :] if like is not None else shape[-3:]
    array = np.empty((*whole, shape[0]) if listed else whole, np.float32)
    stored = (np.moveaxis(array, -1, 0) if listed else array).reshape(shape)
    for index, plane in zip(np.ndindex(shape[:-2]), planes, strict=True):
        stored[index] = plane
    image = itk.GetImageFromArray(array, isVector=listed)
    placed = _TO_RAS @ affine
    if like is not None:
        image.SetSpacing(like.GetSpacing())
        image.SetDirection(like.GetDirection())
        image.SetOrigin([*placed[: min(len(whole), 3), 3].tolist(), *like.GetOrigin()[3:]])
    else:
        steps = np.linalg.norm(placed[:3, :3], axis=0)
        image.SetSpacing(steps.tolist())
        image.SetDirection((placed[:3, :3] / steps).ravel().tolist())
        image.SetOrigin(placed[:3, 3].tolist())
    image.SetMetaData("provenance", provenance)
    plain = path.with_name(f"image{path.suffix.lower()}")  # The library goes by this name.
    try:
        itk.WriteImage(image, str(plain))
        # The library does not report every write that fails. The voxels end the file.
        voxels = np.memmap(plain, np.uint8, "r")[-array.nbytes :]
        written = voxels.data == array.data.cast("B")
    except (RuntimeError, ValueError):
        written = False
    if not written:
        raise OSError(errno.ENOSPC, "the file could not be written whole")
    plain.replace(path)
