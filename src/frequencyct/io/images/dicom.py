"""Reading DICOM series: choosing one, ordering its slices and converting them to HU."""

import weakref
from collections import Counter, defaultdict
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
from frequencyct.io.images.dicom_files import StoredFile, dicom_errors, members
from frequencyct.io.images.dicom_headers import Frame, Stack, frames, read_file
from frequencyct.io.images.volume import FAT_HU, Volume, not_hu, value_range
from frequencyct.scan import InputError

_AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
_SAME_MM = 1e-4
_LISTED = 40


class DicomVolume(Volume):
    """One DICOM series, with its slices in order of increasing position along their normal."""

    def __init__(self, path: Path, series: Sequence[Frame]) -> None:
        for frame in series:
            if frame.fault:
                raise InputError(f"{frame.member}: {frame.fault}")
        stack = series[0].stack
        down, across = stack.spacing_mm or (0, 0)
        super().__init__(path, len(series), stack.shape, (down, across))
        self._open = lru_cache(maxsize=1)(self._open_member)
        self.frames = self._without_copies(sorted(series, key=_order))
        self._slices = len(self.frames)
        self._check_values()

    def _check_values(self) -> None:
        """Refuse a series whose values are not in HU.

        A missing or wrong intercept puts air near zero and soft tissue near a thousand.
        """
        for index in dict.fromkeys((len(self) // 2, 0, len(self) - 1)):
            hu = self.read([index])
            low, high = value_range(hu)
            if low <= FAT_HU or (low < 0 and np.percentile(hu, 75) < 700):
                return
        raise not_hu(self.path, low, high)

    def _without_copies(self, ordered: list[Frame]) -> list[Frame]:
        kept = ordered[:1]
        for before, frame in pairwise(ordered):
            if not _coincide(before, frame):
                kept.append(frame)
            elif not np.array_equal(self._hu(before), self._hu(frame)):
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

    def _hu(self, frame: Frame) -> NDArray[np.float64]:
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
        return self._hu(self.frames[index])

    def padding_hu(self, index: int) -> tuple[float, float] | None:
        frame = self.frames[index]
        if frame.padding is None:
            return None
        low, high = sorted(end * frame.rescale[0] + frame.rescale[1] for end in frame.padding)
        return low, high

    def affine(self) -> NDArray[np.float64]:
        first = self.frames[0]
        across, down = np.reshape(first.stack.orientation or _AXIAL, (2, 3))
        step, origin = np.cross(across, down) * (first.thickness_mm or 1), np.zeros(3)
        if all(frame.position for frame in self.frames):
            positions = np.array([frame.position for frame in self.frames])
            origin = positions[0]
            if len(self) > 1:
                even, step = np.linspace(origin, positions[-1], len(self), retstep=True)
                if np.abs(positions - even).max() > 0.1 * np.linalg.norm(step):
                    raise InputError(
                        f"{self.path}: its slices are unevenly spaced, which NIfTI cannot "
                        "describe; write DICOM or .h5 instead"
                    )
        matrix = np.eye(4)
        matrix[:3] = np.c_[across * self.spacing_mm[1], down * self.spacing_mm[0], step, origin]
        return np.diag([-1, -1, 1, 1]) @ matrix


def _depth(frame: Frame) -> float:
    across, down = np.reshape(frame.stack.orientation or _AXIAL, (2, 3))
    return float(np.cross(across, down) @ frame.position) if frame.position else 0.0


def _order(frame: Frame) -> tuple[float, int, int]:
    return _depth(frame), frame.instance, frame.place or 0


def _coincide(first: Frame, second: Frame) -> bool:
    if first.position and first.place is None:
        return abs(_depth(first) - _depth(second)) < _SAME_MM
    return _order(first) == _order(second)


def _alike(first: Stack, second: Stack) -> bool:
    """Return whether two stacks are equal apart from the rounding of decimal strings."""
    a, b = (stack.spacing_mm + stack.orientation for stack in (first, second))
    return first[:3] == second[:3] and len(a) == len(b) and np.allclose(a, b, atol=1e-3)


def _passes(series: list[Frame]) -> list[list[Frame]]:
    """Split a series that goes over the same positions several times, as with contrast phases."""
    depths = {round(_depth(frame), 3) for frame in series}
    by_phase = defaultdict(list)
    for frame in series:
        by_phase[frame.phase].append(frame)
    repeated = len(depths) < len({(round(_depth(frame), 3), frame.phase) for frame in series})
    if repeated and series[0].position:
        return [by_phase[phase] for phase in sorted(by_phase)]
    return [series]


def find_series(path: Path) -> dict[str, list[Frame]]:
    """Return every CT series at the path, keyed by its SeriesNumber.

    Series that share a number get keys such as 2-1 and 2-2.
    """
    stacks: dict[Stack, list[Frame]] = {}
    by_uid: dict[str, list[Stack]] = defaultdict(list)
    others: Counter[str] = Counter()
    for member in members(path):
        found = frames(member)
        if isinstance(found, str):
            others[found] += 1
            continue
        for frame in found:
            known = by_uid[frame.stack.series_uid]
            stack = next((old for old in known if _alike(old, frame.stack)), frame.stack)
            if stack not in stacks:
                known.append(stack)
            stacks.setdefault(stack, []).append(frame._replace(stack=stack))
    if not stacks:
        instead = "; ".join(kind for kind, _ in others.most_common(3))
        raise InputError(f"{path}: no CT slices: it {f'holds {instead}' if others else 'is empty'}")
    by_number: dict[int, list[list[Frame]]] = defaultdict(list)
    for stack in sorted(stacks, key=lambda stack: (stack.number, stack)):
        by_number[stack.number] += _passes(stacks[stack])
    return {
        f"{number}-{place}" if len(group) > 1 else str(number): series
        for number, group in by_number.items()
        for place, series in enumerate(group, 1)
    }


def open_dicom(path: Path, series: str | None = None) -> DicomVolume:
    """Open the series with this number or SeriesInstanceUID, or by default the only CT series."""
    found = find_series(path)
    wanted = None if series is None else str(series).strip()
    chosen = [s for key, s in found.items() if wanted in (None, key, s[0].stack.series_uid)]
    if len(chosen) == 1:
        return DicomVolume(path, chosen[0])
    problem = f"it holds {len(found)} CT series" if chosen else "it has no such series"
    lines = [f"  --series {key}: {_describe(each)}" for key, each in list(found.items())[:_LISTED]]
    more = [f"  and {len(found) - _LISTED} more"] if len(found) > _LISTED else []
    raise InputError("\n".join([f"{path}: {problem}; choose one of these:", *lines, *more]))


def _describe(series: list[Frame]) -> str:
    """Describe a series by its geometry alone, as descriptions and UIDs can identify a patient."""
    stack, thickness = series[0].stack, series[0].thickness_mm
    normal = np.cross(*np.reshape(stack.orientation or _AXIAL, (2, 3)))
    plane = ("sagittal", "coronal", "axial")[np.abs(normal).argmax()]
    slices = f"{len(series)} {plane} slice{'s' * (len(series) > 1)}"
    pixel = f" of {stack.spacing_mm[0]:.3g} mm" if stack.spacing_mm else ""
    thick = f", {thickness:g} mm thick" if thickness else ""
    return f"{slices}, {stack.shape[0]} × {stack.shape[1]} pixels{pixel}{thick}"
