"""Scans as a source of slices, from memory or from a scan file."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from frequencyct.io.scanfile import count_slices, read_scan
from frequencyct.physics.preprocess.coverage import check_coverage, gap_caution
from frequencyct.pipeline.sources.base import FileSource, LoadedSlice, Source
from frequencyct.scan import InputError, Scan

log = logging.getLogger(__name__)


def _describe(source: Source, scan: Scan, name: object) -> None:
    try:
        if missing := check_coverage(scan.geometry):
            source.cautions = [gap_caution(missing)]
            log.warning("%s", *source.cautions)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    source.geometry, source.origin, source.mu_water = scan.geometry, scan.origin, scan.mu_water


class HeldScan(Source):
    def __init__(self, scan: Scan) -> None:
        if scan.image is None and not (len(scan) and np.isfinite(scan.sinogram).all()):
            raise InputError("the scan's sinogram is empty, or holds NaN or infinite values")
        self._scan = scan
        _describe(self, scan, "the scan")

    def __len__(self) -> int:
        return len(self._scan)

    def load(self, index: int) -> LoadedSlice:
        return partial(Scan.take, self._scan.take([index]), [0])

    def scan(self, indices: Sequence[int] | None = None) -> Scan:
        return self._scan if indices is None else self._scan.take(list(indices))


class ScanFile(FileSource):
    def __init__(self, path: Path) -> None:
        super().__init__([path])
        self._path, self._slices = path, count_slices(path)
        _describe(self, read_scan(path, [0]), path)

    def __len__(self) -> int:
        return self._slices

    def _load(self, index: int) -> LoadedSlice:
        return partial(Scan.take, read_scan(self._path, [index]), [0])
