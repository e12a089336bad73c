"""Reading one DICOM series: ordering its slices and rescaling their values."""

import weakref
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels import pixel_array

from frequencyct.io.images.dicom_codecs import plugin_for
from frequencyct.io.images.dicom_files import StoredFile, dicom_errors
from frequencyct.io.images.dicom_headers import Frame, display_window, read_file
from frequencyct.io.images.volume import Volume
from frequencyct.scan import InputError

AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
_SAME_MM = 1e-4
_TO_RAS = np.array([-1.0, -1.0, 1.0])


class DicomVolume(Volume):
    """One DICOM series, with its slices in order of increasing position along their normal."""

    def __init__(self, path: Path, phases: Sequence[Sequence[Frame]]) -> None:
        every = [frame for phase in phases for frame in phase]
        for frame in every:
            if frame.fault:
                raise InputError(f"{frame.member}: {frame.fault}")
        stack = every[0].stack
        down, across = stack.spacing_mm or (0, 0)
        super().__init__(path, len(every), stack.shape, (down, across))
        self._open = lru_cache(maxsize=1)(self._open_member)
        self.frames = [
            f for phase in phases for f in self._without_copies(sorted(phase, key=order))
        ]
        self._slices, self.phases = len(self.frames), len(phases)
        self.may_be_hu = all(frame.in_hu for frame in every)
        self.placed = bool(stack.orientation)

    def _without_copies(self, ordered: list[Frame]) -> list[Frame]:
        kept = ordered[:1]
        for before, frame in pairwise(ordered):
            if not _coincide(before, frame):
                kept.append(frame)
            elif not np.array_equal(self._values(before), self._values(frame)):
                raise InputError(
                    f"{before.member} and {frame.member} are different images at the same "
                    "position of one series; keep one of them in the folder"
                )
        return kept

    def _open_member(
        self, member: StoredFile, multi_frame: bool
    ) -> tuple[Dataset, BinaryIO | None]:
        """Return the data set, and also the open file if frames are to be read from it singly."""
        if multi_frame:
            file = member.open_for_seeking()
            header = read_file(file, member, pixels=False)
            if not header.file_meta.TransferSyntaxUID.is_deflated:
                weakref.finalize(header, file.close)
                return header, file
            file.close()
        with member.open() as file:
            return read_file(file, member, pixels=True), None

    def header(self, index: int) -> Dataset:
        """Return the header of the file that holds this slice.

        The header names the patient, and the caller must not change it.
        """
        frame = self.frames[index]
        with dicom_errors(frame.member):
            return self._open(frame.member, frame.place is not None)[0]

    def _values(self, frame: Frame) -> NDArray[np.float64]:
        with dicom_errors(frame.member):
            dataset, file = self._open(frame.member, frame.place is not None)
            syntax = dataset.file_meta.TransferSyntaxUID
        name = syntax.name if syntax in uid.AllTransferSyntaxes else "a private encoding"
        cause = f"its pixels ({name}) are truncated, damaged or in a form that cannot be decoded"
        with dicom_errors(frame.member, cause):
            stored = pixel_array(
                file or dataset, index=frame.place, decoding_plugin=plugin_for(syntax)
            ).reshape(self.shape)
        return stored.astype(np.float64) * frame.rescale[0] + frame.rescale[1]

    def _read(self, index: int) -> NDArray[np.floating]:
        return self._values(self.frames[index])

    def padding_values(self, index: int) -> tuple[float, float] | None:
        frame = self.frames[index]
        if frame.padding is None:
            return None
        low, high = sorted(end * frame.rescale[0] + frame.rescale[1] for end in frame.padding)
        return low, high

    def window(self) -> tuple[float, float] | None:
        middle = len(self) // self.phases // 2
        if not (found := display_window(self.header(middle), self.frames[middle].place)):
            return None
        centre, width = found
        return centre - width / 2, centre + width / 2

    def _positions(self) -> NDArray[np.float64] | None:
        phase = [frame.position for frame in self.frames[: len(self) // self.phases]]
        return np.array(phase) if all(phase) else None

    def steps_mm(self) -> NDArray[np.float64]:
        first, positions = self.frames[0], self._positions()
        across, down = np.reshape(first.stack.orientation or AXIAL, (2, 3))
        step = np.cross(across, down) * (first.thickness_mm or 1)
        if positions is not None and len(positions) > 1:
            step = (positions[-1] - positions[0]) / (len(positions) - 1)
        return _TO_RAS * [step, down * self.spacing_mm[0], across * self.spacing_mm[1]]

    def affine(self) -> NDArray[np.float64]:
        matrix, steps, positions = np.eye(4), self.steps_mm(), self._positions()
        matrix[:3, :3] = steps[::-1].T
        if positions is not None:
            even = np.linspace(positions[0], positions[-1], len(positions))
            if np.abs(positions - even).max() > 0.1 * np.linalg.norm(steps[0]):
                raise InputError(
                    f"{self.path}: its slices are unevenly spaced, which this format "
                    "cannot describe; write DICOM or .h5 instead"
                )
            matrix[:3, 3] = _TO_RAS * positions[0]
        return matrix


def depth(frame: Frame) -> float:
    across, down = np.reshape(frame.stack.orientation or AXIAL, (2, 3))
    return float(np.cross(across, down) @ frame.position) if frame.position else 0.0


def order(frame: Frame) -> tuple[float, int, int]:
    return depth(frame), frame.instance, frame.place or 0


def _coincide(first: Frame, second: Frame) -> bool:
    if first.position and first.place is None:
        return abs(depth(first) - depth(second)) < _SAME_MM
    return order(first) == order(second)
