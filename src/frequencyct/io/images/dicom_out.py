"""A derived DICOM series, which a viewer shows in the same study as its original."""

import copy
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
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
}
_OF_A_FRAME = {
    *("PixelSpacing", "SliceThickness", "ImageOrientationPatient", "ImagePositionPatient"),
    *("RescaleSlope", "RescaleIntercept", "RescaleType", "WindowCenter", "WindowWidth"),
}
_BYTE_ORDERED = ("OW", "OF", "OD", "OL", "OV", "UN")


def write_dicom(path: Path, images: Iterable[Array], volume: DicomVolume, provenance: str) -> None:
    """One uncompressed CT file a slice: in the folder `path`, or at `path` if that ends in .dcm."""
    single = path.suffix.lower() == ".dcm"
    if not single:
        path.mkdir()
    series, now = uid.generate_uid(None), datetime.now()
    for index, hu in enumerate(images):
        frame = volume.frames[index]
        with dicom_errors(frame.member, "its header is too damaged to derive a DICOM file from"):
            dataset = _copy(volume.header(index), frame.place)
            _mark_derived(dataset, frame.place, now)
            dataset.SeriesInstanceUID, dataset.DerivationDescription = series, DERIVATION
            dataset.ImageComments = provenance
            if frame.place is not None:
                dataset.InstanceNumber = index + 1
            _set_pixels(dataset, hu, *frame.rescale)
            target = path if single else path / f"{index + 1:05}.dcm"
            dataset.save_as(target, enforce_file_format=True)


def _copy(source: Dataset, frame: int | None) -> Dataset:
    """The standard attributes. Private ones may describe, or hold, the original's pixels."""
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
    dataset.SeriesDescription = described[:64].rstrip(": ")
    dataset.InstanceCreationDate = now.strftime("%Y%m%d")
    dataset.InstanceCreationTime = now.strftime("%H%M%S")


def _set_pixels(dataset: Dataset, hu: Array, slope: float, intercept: float) -> None:
    """On the original's scale and with its sign, so that its padding value still holds."""
    kind = np.dtype("<i2" if dataset.get("PixelRepresentation") else "<u2")
    stored = np.rint((hu.astype(np.float64) - intercept) / slope)
    if dataset.BitsAllocated > 16:
        raise ValueError("a CT image has 16 bits a pixel")
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 16, 16, 15
    dataset.RescaleSlope = dataset.get("RescaleSlope") or 1
    dataset.RescaleIntercept = dataset.get("RescaleIntercept") or 0
    pixels = stored.clip(np.iinfo(kind).min, np.iinfo(kind).max).astype(kind)
    dataset.add_new("PixelData", "OW", pixels.tobytes())
