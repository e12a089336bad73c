"""Reconstructed volumes in a TIFF stack, or in a folder with one TIFF file for each slice."""

from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray

from frequencyct.io.errors import format_errors
from frequencyct.io.images.volume import Volume
from frequencyct.io.stored import by_name, folder_files, tiff_sequence, tiff_stack
from frequencyct.scan import InputError

_MM = {"cm": 10.0, "mm": 1.0, "nm": 1e-6, "inch": 25.4, "m": 1e3}
_MM |= dict.fromkeys(("um", "µm", "μm", r"\u00B5m", "micron", "microns"), 1e-3)
_TAG_UNITS = {tifffile.RESUNIT.INCH: "inch", tifffile.RESUNIT.CENTIMETER: "cm"}
_SCREEN_DPI = (1, 72, 96, 150, 300)  # Programs write these when they know no size.


def _slice_files(folder: Path) -> list[Path]:
    """List a folder's slices, without the preview or shadow image that scanners save with them."""
    files, *others = by_name(folder_files(folder))
    if sum(map(len, others)) > len(files) / 4:
        raise InputError(f"{folder}: it must hold TIFF files whose names differ only in a number")
    return files


class TiffVolume(Volume):
    def __init__(self, path: Path) -> None:
        with format_errors(path, "TIFF"):
            files = _slice_files(path) if path.is_dir() else [path]
            stored = tiff_sequence(path, files) if len(files) > 1 else tiff_stack(files[0])
            with tifffile.TiffFile(files[0]) as file:
                series, steps, self.for_imagej = file.series[0], _voxel_mm(file), file.is_imagej
        # Colours lie along the last axis. Three or four slices are often saved as colour planes.
        if series.axes[-1] == "S" or len(stored.shape) > 3 or series.dtype.kind not in "iuf":
            raise InputError(f"{path}: it must hold grey slices, but its shape is {stored.shape}")
        self._stored = stored
        slices, rows, columns = (1, *stored.shape)[-3:]
        if len(series.shape) == 4 and series.size == slices * rows * columns:
            if series.axes[1] == "C":
                raise InputError(f"{path}: it has colour channels; split them first")
            self.phases = series.shape[0]
        self.has_spacing = steps is not None
        self._steps = steps or (1.0, 1.0, 1.0)
        super().__init__(path, slices, (rows, columns), (self._steps[1], self._steps[0]))

    def affine(self) -> NDArray[np.float64]:
        return np.diag([*np.multiply(self._steps, (-1, -1, 1)), 1])

    def _read(self, index: int) -> NDArray[np.floating]:
        at = (slice(index, index + 1), slice(None), slice(None))[-len(self._stored.shape) :]
        with format_errors(self.path, "TIFF"):
            return self._stored.read(at).reshape(self.shape)


def _voxel_mm(file: tifffile.TiffFile) -> tuple[float, float, float] | None:
    """Return the voxel's size along columns, rows and slices, from OME, ImageJ or TIFF's tags."""
    if file.is_ome:
        images = tifffile.xml2dict(file.ome_metadata or "")["OME"]["Image"]
        pixels = (images[0] if isinstance(images, list) else images)["Pixels"]
        sizes = [
            pixels.get(key, 0) * _MM.get(pixels.get(f"{key}Unit", "µm"), 0)
            for key in ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ")
        ]
    else:
        page, imagej = file.pages.first, file.imagej_metadata or {}
        unit = _MM.get(imagej.get("unit", ""), 0)
        if not unit and not (
            page.resolutionunit == tifffile.RESUNIT.INCH
            and round(page.resolution[0]) in _SCREEN_DPI
        ):
            unit = _MM.get(_TAG_UNITS.get(page.resolutionunit, ""), 0)  # type: ignore[call-overload]
        sizes = [unit / count if count else 0 for count in page.resolution]
        own = (file.shaped_metadata or [{}])[0].get("slice_mm", 0)
        sizes.append(own or unit * abs(imagej.get("spacing", 0)))
    return (sizes[0], sizes[1], sizes[2] or sizes[0]) if min(sizes[:2]) > 0 else None
