"""An input, as the runner sees it: slices that are read only when they are asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib

from frequencyct.io.images.volume import Volume
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.pipeline.finishing import unchanged
from frequencyct.scan import InputError, Origin, Scan

LoadedSlice = Callable[[], Scan]
"""One slice's data, with the work that makes a scan of them. It can be sent to a worker."""


def spread_out(count: int, most: int) -> list[int]:
    """Choose at most `most` indices below `count`, each in the middle of an equal share."""
    shares = min(count, most)
    return [(2 * share + 1) * count // (2 * shares) for share in range(shares)]


class Source(ABC):
    """The slices of one input. Each is prepared alone, so none depends on how they are batched."""

    geometry: Geometry
    origin: Origin
    mu_water: float | None
    files: tuple[Path, ...] = ()
    """All the files and folders that it reads."""
    volume: Volume | None = None
    """The images, where the input is a file or a folder of images."""
    cautions: Sequence[str] = ()
    """What a user should know before trusting the images. It names no file."""

    @abstractmethod
    def __len__(self) -> int: ...

    def __repr__(self) -> str:
        if self.volume:
            return f"<Input: {repr(self.volume).strip('<>')}>"
        g, slices = self.geometry, f"{len(self)} slice{'s' * (len(self) > 1)}"
        return f"<Input: {slices} of {g.views} views × {g.channels} channels, {g.beam} beam>"

    @abstractmethod
    def load(self, index: int) -> LoadedSlice:
        """Read one slice without working on it, and raise InputError if it is unusable."""

    def expect(self, indices: Sequence[int]) -> None:  # noqa: B027
        """Say that these slices will be read, which some formats can then do in a single pass."""

    def glance(self, index: int) -> Array:
        """Return one slice's line integrals or attenuation, with as little work as may be."""
        scan = self.load(index)()
        return (scan.sinogram if scan.image is None else scan.image)[0]

    def scan(self, indices: Sequence[int] | None = None) -> Scan:
        """Return the slices at these indices, or else all of them, as a scan."""
        indices = range(len(self)) if indices is None else indices
        self.expect(indices)
        return Scan.join([self.load(index)() for index in indices])

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of one output slice, as (rows, columns)."""
        return self.geometry.pixels, self.geometry.pixels

    @property
    def slices_a_phase(self) -> int:
        return len(self) // (self.volume.phases if self.volume else 1)

    @property
    def pixel_mm(self) -> float:
        return self.geometry.pixel_mm

    @property
    def unit(self) -> str:
        """The unit of an output slice: HU, 1/mm, 1/pixel, or that of the input images."""
        return "1/mm" if self.mu_water is None else "HU"

    def output(self, image: Array) -> Array:
        """Bring a finished image from the scan's grid and unit to those of the output."""
        return image

    def plain(self, index: int) -> Array:
        """Return the output slice of a method that changes nothing."""
        return self.output(unchanged(self.scan([index])))

    def record(self) -> dict[str, Any]:
        """Return what to store beside a result. It holds no path and nothing of a patient."""
        return {"origin": self.origin}


class FileSource(Source):
    """A source on disk. It refuses to give slices of two versions of its files."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.files = tuple(files)
        self._marks = dict(self._current_marks())
        self._digests: dict[int, str | None] = {}

    @abstractmethod
    def _load(self, index: int) -> LoadedSlice: ...

    def load(self, index: int) -> LoadedSlice:
        try:
            loaded = self._load(index)
        except InputError:
            self.check_unchanged()
            raise
        if self._digests.setdefault(index, digest := joblib.hash(loaded, "sha1")) != digest:
            raise _changed(self.files[0])
        return loaded

    def digest(self, indices: Iterable[int]) -> str | None:
        """Read these slices once, and return a digest of what they hold."""
        digests = []
        for index in indices:
            self.load(index)
            digests.append(self._digests[index])
        self.check_unchanged()
        return joblib.hash(digests)

    def version(self) -> list[tuple[int, int]]:
        """Return the sizes and times of its files, which tell of a change without any reading."""
        return sorted(self._marks.values())

    def check_unchanged(self) -> None:
        """Refuse if one of the files has been written to since the source was opened."""
        for file, mark in self._current_marks():
            if self._marks.get(file, mark) != mark:
                raise _changed(file)

    def _current_marks(self) -> Iterator[tuple[Path, tuple[int, int]]]:
        for path in self.files:
            for file in path, *path.rglob("[!.]*"):
                with suppress(OSError):
                    if file.is_file():
                        yield file, (file.stat().st_size, file.stat().st_mtime_ns)


def _changed(path: Path) -> InputError:
    return InputError(f"{path}: it changed while it was being read; run again once it is complete")
