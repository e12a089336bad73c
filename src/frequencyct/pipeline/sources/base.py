"""An input as a lazy source of scans, and the two kinds that need no calibration."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.images.volume import Volume
from frequencyct.io.scanfile import count_slices, read_scan
from frequencyct.physics.embedding import PADDING_HU, from_border
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.to_scan import restore, scan_from_images
from frequencyct.scan import Scan


class Source(ABC):
    """Reads, corrects and projects only the slices that are asked for."""

    files: tuple[Path, ...]
    """All that it reads."""
    shape: tuple[int, int]
    """Of a finished image."""
    pixel_mm: float
    unit: str
    """Of a finished image: HU, 1/mm, or 1/pixel where no length is known."""
    volume: Volume | None = None
    """The images, where the input is images."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def scan(self, indices: Sequence[int]) -> Scan:
        """The slices at these increasing indices."""

    @abstractmethod
    def check(self, index: int) -> None:
        """Read a slice without working on it, and raise InputError if it is unusable."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """What to store beside a result. It holds no path and nothing that names a patient."""

    def finish(self, indices: Sequence[int], scan: Scan, image: Array) -> Array:
        """An image made of `scan(indices)`, on the grid that the user expects."""
        return image


class ImageSource(Source):
    volume: Volume

    def __init__(self, volume: Volume, device: str = "cpu") -> None:
        self.volume, self.device, self.files = volume, device, (volume.path,)
        self.shape, self.pixel_mm, self.unit = volume.shape, volume.pixel_mm, "HU"

    def __len__(self) -> int:
        return len(self.volume)

    def marked(self, indices: Sequence[int]) -> Array:
        """HU, with padding that the file declares at an unusual value moved far below air."""
        hu = self.volume.read(indices)
        for image, index in zip(hu, indices, strict=True):
            low, high = self.volume.padding_hu(index) or (PADDING_HU, PADDING_HU)
            if high > PADDING_HU and not -1100 <= high <= -900:
                image[from_border((image >= low) & (image <= high))] = PADDING_HU
        return hu

    def scan(self, indices: Sequence[int]) -> Scan:
        return scan_from_images(self.marked(indices), self.pixel_mm, indices, self.device)

    def check(self, index: int) -> None:
        self.volume.read([index])

    def record(self) -> dict[str, Any]:
        return {"origin": "image"}

    def finish(self, indices: Sequence[int], scan: Scan, image: Array) -> Array:
        marked = self.marked(indices)
        stored = self.volume.read(indices)
        return np.where(marked == stored, restore(marked, scan, image), stored)


class ScanFileSource(Source):
    def __init__(self, path: Path) -> None:
        self.files, self._slices = (path,), count_slices(path)
        first = self.scan([0])
        self.shape, self.pixel_mm = (first.geometry.pixels,) * 2, first.geometry.pixel_mm
        self.unit, self._origin = "1/mm" if first.mu_water is None else "HU", first.origin

    def __len__(self) -> int:
        return self._slices

    def scan(self, indices: Sequence[int]) -> Scan:
        return read_scan(self.files[0], indices)

    def check(self, index: int) -> None:
        self.scan([index])

    def record(self) -> dict[str, Any]:
        return {"origin": self._origin}
