"""What a DICOM header says of each image in its file."""

import math
import re
import zlib
from pathlib import PurePath
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_dataset
from pydicom.pixels.utils import get_expected_length

from frequencyct.io.images.dicom_files import StoredFile, dicom_errors, looks_like_dicom
from frequencyct.io.limits import MAX_FILE_BYTES, MAX_SLICES, check_size
from frequencyct.io.unread import UNSUPPORTED, unread_format
from frequencyct.scan import InputError

_CT = (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage)
_MAX_DEFLATED_BYTES = 2**30
_FRAME_GROUPS = (
    "PixelMeasuresSequence",
    "PlaneOrientationSequence",
    "PlanePositionSequence",
    "PixelValueTransformationSequence",
    "FrameVOILUTSequence",
    "FrameContentSequence",
    "FrameAnatomySequence",
    "CTImageFrameTypeSequence",
    "CTXRayDetailsSequence",
    "CardiacSynchronizationSequence",
)
"""The functional groups of an enhanced file that describe one frame."""
_PHASE_TAGS = (
    *("TemporalPositionIndex", "TemporalPositionIdentifier"),
    *("NominalPercentageOfCardiacPhase", "AcquisitionNumber"),
)


class Stack(NamedTuple):
    """The attributes that all slices of one volume have in common."""

    series_uid: str
    number: int
    shape: tuple[int, int]
    spacing_mm: tuple[float, ...]
    orientation: tuple[float, ...]


class Frame(NamedTuple):
    """The description of one image in a DICOM file. It holds nothing that names a patient."""

    member: StoredFile
    place: int | None
    """The frame's index in a multi-frame file, or None in a single-frame file."""
    stack: Stack
    position: tuple[float, ...]
    instance: int
    phase: tuple[float, ...]
    """The temporal and acquisition numbers that distinguish repeated passes over one position."""
    thickness_mm: float
    rescale: tuple[float, float]
    in_hu: bool
    """Whether the header allows that the values are in HU."""
    padding: tuple[int, int] | None
    """The lowest and highest stored value that is padding."""
    fault: str | None
    """The reason why the image is unusable, if any. It matters only if this series is chosen."""


def read_file(file: BinaryIO, name: object, pixels: bool) -> Dataset:
    """Read a DICOM data set, with or without its pixels.

    pydicom unpacks a deflated file all at once, so the unpacked size is checked first.
    """
    file.seek(128)
    if file.read(4) == b"DICM":
        meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
            stream, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
            while block := file.read(2**14):
                size += len(stream.decompress(block))
                check_size(name, "unpacked bytes", size, _MAX_DEFLATED_BYTES)
    file.seek(0)
    dataset = pydicom.dcmread(file, stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, _ = dataset.original_encoding
        syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def frame_attributes(dataset: Dataset, index: int | None) -> Dataset:
    """Return a frame's geometry, rescaling and window from an enhanced file's functional groups."""
    found = Dataset()
    shared = dataset.get("SharedFunctionalGroupsSequence") or []
    each = dataset.get("PerFrameFunctionalGroupsSequence")
    for groups in [*shared, *([each[index or 0]] if each else [])]:
        for keyword in _FRAME_GROUPS:
            for item in groups.get(keyword) or []:
                found.update({element.tag: element for element in item})
    return found


def display_window(dataset: Dataset, index: int | None = None) -> tuple[float, float] | None:
    """Return the centre and width of a frame's first display window, if it is usable."""
    own = frame_attributes(dataset, index)
    try:
        centre, width = (
            float(np.ravel(own.get(key, dataset.get(key)))[0])
            for key in ("WindowCenter", "WindowWidth")
        )
    except (LookupError, TypeError, ValueError):
        return None
    return (centre, width) if math.isfinite(centre + width) and width > 1 else None


def frames(member: StoredFile) -> list[Frame] | str:
    """Return the CT slices in a file or, if it holds something else, a description of that."""
    with dicom_errors(member), member.open() as file:
        start = file.read(132)
        if not looks_like_dicom(start):
            name = PurePath(member.name).name.lower()
            cut_in_preamble = not any(start[:128]) and member.size < 132 and name[-1].isdigit()
            if name.endswith((".dcm", ".ima")) or cut_in_preamble:
                raise InputError(f"{member}: not a DICOM file, or a truncated one")
            if name.endswith((".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd")):
                return "a NIfTI, NRRD or MetaImage file, which must itself be named as the input"
            return unread_format(PurePath(name)) or "a file that is not DICOM"
        check_size(member, "bytes", member.size, MAX_FILE_BYTES)
        dataset = read_file(file, member, pixels=False)
        imageless = not (dataset.get("Rows") and dataset.get("Columns"))
        # In a header that is cut short, a value may be cut short too.
        cut = imageless and (not dataset or dataset.file_meta.get("MediaStorageSOPClassUID") in _CT)
        if not cut and (other := _other_kind(dataset)):
            return other
        if imageless:
            raise InputError(f"{member}: the DICOM file is truncated: it has no image")
        count = int(dataset.get("NumberOfFrames") or 1)
        check_size(member, "slices", count, MAX_SLICES)
        syntax, left = dataset.file_meta.TransferSyntaxUID, member.size - file.tell()
        needed = 8 if syntax.is_implicit_VR else 12  # The pixel data's tag and length.
        needed += 0 if syntax.is_compressed else get_expected_length(dataset)
        fault = "the DICOM file is truncated" if left < needed and not syntax.is_deflated else None
        indices: list[int | None] = [*range(count)] if count > 1 else [None]
        return [_frame(member, dataset, index, fault) for index in indices]


def _other_kind(dataset: Dataset) -> str | None:
    kind = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    modality = str(dataset.get("Modality") or "CT").upper()
    if kind == uid.RawDataStorage or 0x70291010 in dataset or 0x70371009 in dataset:
        return f"raw data such as DICOM-CT-PD projections ({UNSUPPORTED})"
    if modality != "CT":
        code = modality if re.fullmatch("[A-Z]{2,3}|RT[A-Z]+", modality) else "other than CT"
        return f"data of modality {code}, which is not CT in Hounsfield units"
    if "LOCALIZER" in str(dataset.get("ImageType", "")).upper():
        return "a localizer, which is not a CT slice"
    if kind and kind not in _CT and ("Rows" in dataset or kind in uid.UID_dictionary):
        name = kind.name if kind in uid.UID_dictionary else "a private class"
        return f"a DICOM object ({name}) that is not a CT slice"
    return None


def _frame(member: StoredFile, dataset: Dataset, index: int | None, fault: str | None) -> Frame:
    own = frame_attributes(dataset, index)

    def value(keyword: str, default: Any = None) -> Any:
        found = own.get(keyword, dataset.get(keyword))
        return default if found is None or found == "" else found

    def numbers(keyword: str, count: int) -> tuple[float, ...]:
        found = tuple(map(float, value(keyword, ())))
        if len(found) not in (0, count) or not all(map(math.isfinite, found)):
            raise InputError(f"{member}: its {keyword} is not {count} finite numbers")
        return found

    in_hu = str(value("RescaleType", "HU")).upper().startswith(("HU", "HOUN"))
    if not in_hu and "PERFUSION" in str(value("ImageType", "")).upper():
        fault = "it is a perfusion map, and not attenuation in Hounsfield or other units"
    elif dataset.get("SamplesPerPixel", 1) != 1 or "ModalityLUTSequence" in dataset:
        fault = "it holds colours or look-up table entries, not Hounsfield or other units"
    rescale = float(value("RescaleSlope", 1)), float(value("RescaleIntercept", 0))
    if rescale[0] == 0:
        fault = "its RescaleSlope is zero, so it gives no Hounsfield or other units"
    stack = Stack(
        str(value("SeriesInstanceUID", "")),
        int(value("SeriesNumber", 0)),
        (dataset.Rows, dataset.Columns),
        numbers("PixelSpacing", 2),
        numbers("ImageOrientationPatient", 6),
    )
    return Frame(
        member,
        index,
        stack,
        numbers("ImagePositionPatient", 3),
        int(value("InstanceNumber", 0)),
        tuple(float(value(keyword, 0)) for keyword in _PHASE_TAGS),
        float(value("SliceThickness", 0)),
        rescale,
        in_hu,
        _padding(dataset),
        fault,
    )


def _padding(dataset: Dataset) -> tuple[int, int] | None:
    declared = (dataset.get(key) for key in ("PixelPaddingValue", "PixelPaddingRangeLimit"))
    # Scanners write these as unsigned even where the pixels are signed.
    half = 2**15 if dataset.get("PixelRepresentation") else 0
    ends = [(end + half) % 2**16 - half for end in declared if isinstance(end, int)]
    return (min(ends), max(ends)) if ends else None
