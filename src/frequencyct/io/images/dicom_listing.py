"""Describing DICOM series so that a user can tell them apart, without identifying a patient.

Names, dates, UIDs and free text are never shown. Patients and studies are only counted, and of a
description only some words of the trade are kept.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import TM

from frequencyct.io.images.dicom import AXIAL, depth
from frequencyct.io.images.dicom_files import dicom_errors
from frequencyct.io.images.dicom_headers import Frame, frame_attributes, read_file

_TRADE_WORDS = re.compile(
    "abd(omen)?|art(erial)?|bone|brain|c?ta|chest|delay(ed)?|diastol(e|ic)|excretory|expiration|"
    "head|high|inspiration|late|liver|low|lung|mediastinum|m[ip][pr]|native|neck|nephrographic|"
    "non|pelvis|plain|portal|post|pre|prone|sharp|smooth|soft|spine|standard|std|supine|"
    "systol(e|ic)|thick|thin|thorax|tissue|unenhanced|venous|contrast|dose|with(out)?"
)
_KERNEL = re.compile(r"[A-Za-z]{1,3}\d{1,3}[A-Za-z]?|[A-Z]{1,2}|STANDARD|DETAIL|EDGE|BONEPLUS")
_NUMBERS = {
    "KVP": "{:g} kV",
    "XRayTubeCurrent": "{:g} mA",
    "NominalPercentageOfCardiacPhase": "at {:g}% of the heartbeat",
}


def describe_series(found: Mapping[str, Sequence[Frame]]) -> list[str]:
    """Return a line for each series, which starts with the option that chooses it."""
    headers = [_header(series[len(series) // 2]) for series in found.values()]
    patients = _ordinals("patient", [(h.get("PatientID"), h.get("PatientName")) for h in headers])
    studies = _ordinals("study", [header.get("StudyInstanceUID") for header in headers])
    lines = []
    for place, (key, series) in enumerate(found.items()):
        header = headers[place]
        together = [h for h, study in zip(headers, studies, strict=True) if study == studies[place]]
        facts = [
            *(patients[place], studies[place], _words(header), _geometry(series)),
            *(*_technique(header), _delay(header, together)),
        ]
        lines.append(f"  --series {key}: {', '.join(filter(None, facts))}")
    return lines


def _header(frame: Frame) -> Dataset:
    with dicom_errors(frame.member), frame.member.open() as file:
        header = read_file(file, frame.member, pixels=False)
        header.update(frame_attributes(header, frame.place))
    return header


def _ordinals(noun: str, values: Sequence[object]) -> list[str]:
    kinds = list(dict.fromkeys(map(str, values)))
    return [f"{noun} {kinds.index(str(value)) + 1}" * (len(kinds) > 1) for value in values]


def _words(header: Dataset) -> str:
    def split(*keywords: str) -> list[str]:
        return re.findall(r"[^\W\d_]+", " ".join(str(header.get(k, "")) for k in keywords).lower())

    private = split("PatientName", "PatientID")
    words = split("SeriesDescription", "ConvolutionKernel")
    known = dict.fromkeys(w for w in words if _TRADE_WORDS.fullmatch(w) and w not in private)
    return f"“{' '.join(known)}”" if known else ""


def _geometry(series: Sequence[Frame]) -> str:
    stack, thickness = series[0].stack, series[0].thickness_mm
    normal = np.cross(*np.reshape(stack.orientation or AXIAL, (2, 3)))
    plane = ("sagittal", "coronal", "axial")[np.abs(normal).argmax()]
    slices = f"{len(series)} {plane} slice{'s' * (len(series) > 1)}"
    pixel = f" of {stack.spacing_mm[0]:.3g} mm" if stack.spacing_mm else ""
    thick = f", {thickness:g} mm thick" if thickness else ""
    low, high = (end(map(depth, series)) + 0.0 for end in (min, max))
    span = f"from {low:.0f} to {high:.0f}" if high > low else f"at {low:g}"
    place = f", {span} mm" * bool(series[0].position)
    return f"{slices}, {stack.shape[0]} × {stack.shape[1]} pixels{pixel}{thick}{place}"


def _technique(header: Dataset) -> list[str]:
    kernel = str(np.ravel(header.get("ConvolutionKernel") or "")[0])
    facts = [f"kernel {kernel}"] if _KERNEL.fullmatch(kernel) else []
    for keyword, form in _NUMBERS.items():
        with suppress(TypeError, ValueError):
            facts.append(form.format(float(header.get(keyword))))
    facts += ["with contrast"] * bool(header.get("ContrastBolusAgent"))
    return facts + ["derived"] * ("DERIVED" in str(header.get("ImageType", "")).upper())


def _delay(header: Dataset, together: Sequence[Dataset]) -> str:
    """Say how long after the first series of its study this one was taken."""

    def seconds(one: Dataset) -> float:
        with suppress(AttributeError, TypeError, ValueError):
            time = TM(one.get("AcquisitionTime"))
            return 3600 * time.hour + 60 * time.minute + time.second
        return np.inf

    delay = seconds(header) - min(map(seconds, together))
    return f"{delay:.0f} s after the first" if 0 < delay < np.inf else ""
