"""A derived DICOM series, which a viewer shows in the same study as its original."""

import copy
import io
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.charset import convert_encodings, encode_string
from pydicom.dataset import FileMetaDataset

from frequencyct.io.images.dicom import DicomVolume
from frequencyct.io.images.dicom_files import dicom_errors
from frequencyct.io.images.dicom_headers import frame_attributes
from frequencyct.physics.geometry import Array

DERIVATION = "Denoised by frequencyct: research software, not a medical device."
_UNTRUE_OF_A_COPY = {
    *("SmallestImagePixelValue", "LargestImagePixelValue", "IconImageSequence"),
    *("SmallestPixelValueInSeries", "LargestPixelValueInSeries", "PlanarConfiguration"),
    *("DerivationCodeSequence", "DigitalSignaturesSequence", "MACParametersSequence"),
    *("InstanceCreatorUID", "NumberOfFrames", "RepresentativeFrameNumber", "ConcatenationUID"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
    *("DimensionOrganizationSequence", "DimensionIndexSequence", "DimensionOrganizationType"),
    *("PixelPresentation", "PaletteColorLookupTableUID"),
    *(f"{colour}PaletteColorLookupTableDescriptor" for colour in ("Red", "Green", "Blue")),
}
_OF_A_FRAME = {
    *("PixelSpacing", "SliceThickness", "ImageOrientationPatient", "ImagePositionPatient"),
    *("RescaleSlope", "RescaleIntercept", "RescaleType", "WindowCenter", "WindowWidth"),
    *("KVP", "AnatomicRegionSequence"),
}
_PRESENT_EVEN_IF_EMPTY = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "PatientPosition"),
    *("StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName"),
    *("Manufacturer", "PositionReferenceIndicator", "InstanceNumber", "AcquisitionNumber"),
    *("SliceThickness", "KVP"),
)
"""The attributes that the standard requires of every CT image, whether or not they are known."""
_BYTE_ORDERED = ("OW", "OF", "OD", "OL", "OV", "UN")


def write_dicom(
    path: Path, images: Iterable[tuple[int, Array]], volume: DicomVolume, provenance: str
) -> None:
    """Write one uncompressed CT file per slice into the folder `path`, given each one's index.

    If `path` ends in .dcm, it names a single file to write instead.
    """
    single = path.suffix.lower() == ".dcm"
    if not single:
        path.mkdir()
    series, now = uid.generate_uid(None), datetime.now()
    for index, hu in images:
        frame = volume.frames[index]
        with dicom_errors(frame.member, "its header is too damaged to derive a DICOM file from"):
            dataset = _copy(volume.header(index), frame.place)
            _mark_derived(dataset, frame.place, now)
            dataset.SeriesInstanceUID = series
            _add_line(dataset, "DerivationDescription", DERIVATION, 1024)
            _add_line(dataset, "ImageComments", provenance, 10240)
            if frame.place is not None:
                dataset.InstanceNumber = index + 1
                if volume.phases > 1:
                    dataset.TemporalPositionIdentifier = 1 + index * volume.phases // len(volume)
            _set_pixels(dataset, hu, volume, index)
            dataset.save_as(content := io.BytesIO(), enforce_file_format=True)
        (path if single else path / f"{index + 1:05}.dcm").write_bytes(content.getbuffer())


def _shortened(text: str, dataset: Dataset, limit: int) -> str:
    """Cut text to a number of bytes in the data set's character set."""
    encodings, text = convert_encodings(dataset.get("SpecificCharacterSet")), text[: max(limit, 0)]
    while text and len(encode_string(text, encodings)) > limit:
        text = text[:-1]
    return text


def _add_line(dataset: Dataset, keyword: str, line: str, limit: int) -> None:
    """Append a line of ASCII to an attribute, cutting its earlier text to fit in `limit` bytes."""
    earlier = _shortened(str(dataset.get(keyword) or ""), dataset, limit - len(line) - 2)
    setattr(dataset, keyword, f"{earlier}\r\n{line}" if earlier else line)


def _copy(source: Dataset, frame: int | None) -> Dataset:
    """Copy the standard attributes only: private ones may describe or hold the original pixels."""
    dataset = Dataset()
    for tag in sorted(source.keys()):
        if tag.is_private or tag.element == 0 or tag.group >= 0x5000:
            continue
        element = source[tag]
        if element.keyword not in _UNTRUE_OF_A_COPY and element.VR not in _BYTE_ORDERED:
            dataset.add(copy.deepcopy(element))
    for element in frame_attributes(source, frame):
        if element.keyword in _OF_A_FRAME:
            dataset.add(copy.deepcopy(element))
        elif element.keyword == "FrameLaterality":
            dataset.ImageLaterality = element.value
    for keyword in _PRESENT_EVEN_IF_EMPTY:
        dataset.setdefault(keyword, None)
    if "ContrastBolusAgentSequence" in dataset:
        dataset.setdefault("ContrastBolusAgent", None)
    dataset.remove_private_tags()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def _mark_derived(dataset: Dataset, frame: int | None, now: datetime) -> None:
    if "SOPInstanceUID" in dataset:
        original = Dataset()
        original.ReferencedSOPClassUID = dataset.get("SOPClassUID", uid.CTImageStorage)
        original.ReferencedSOPInstanceUID = dataset.SOPInstanceUID
        if frame is not None:
            original.ReferencedFrameNumber = frame + 1
        dataset.SourceImageSequence = [original]
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.CTImageStorage, uid.generate_uid(None)
    dataset.ImageType = ["DERIVED", "SECONDARY", "AXIAL"]
    dataset.SeriesNumber = (int(dataset.get("SeriesNumber") or 0) + 1000) % 2**31
    described = f"Denoised, research only: {dataset.get('SeriesDescription') or ''}"
    dataset.SeriesDescription = _shortened(described, dataset, 64).rstrip(": ")
    dataset.InstanceCreationDate = now.strftime("%Y%m%d")
    dataset.InstanceCreationTime = now.strftime("%H%M%S")


def _set_pixels(dataset: Dataset, hu: Array, volume: DicomVolume, index: int) -> None:
    """Store the pixels with the original's scale and signedness, so its padding stays valid."""
    kind = np.dtype("<i2" if dataset.get("PixelRepresentation") else "<u2")
    frame = volume.frames[index]
    slope, intercept = frame.rescale
    if dataset.BitsAllocated > 16:
        raise ValueError("a CT image has 16 bits a pixel")
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 16, 16, 15
    dataset.RescaleSlope = dataset.get("RescaleSlope") or 1
    dataset.RescaleIntercept = dataset.get("RescaleIntercept") or 0
    least, most = np.iinfo(kind).min, np.iinfo(kind).max
    exact = (hu.astype(np.float64) - intercept) / slope
    stored = np.rint(exact).clip(least, most)
    if frame.padding:
        # A changed pixel that lands on a padding value takes the nearest value that is not one.
        low, high = frame.padding
        upwards = (low == least) | ((exact >= (low + high) / 2) & (high < most))
        landed = (stored >= low) & (stored <= high) & (hu != volume.read([index])[0])
        stored[landed] = np.where(upwards, high + 1, low - 1)[landed]
    dataset.add_new("PixelData", "OW", stored.astype(kind).tobytes())
