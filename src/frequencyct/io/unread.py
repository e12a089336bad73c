"""Data that users bring and that are not read, so that a refusal can name them and give advice."""

from pathlib import PurePath

_ADVICE = (
    "denoise the reconstructed volume instead, as DICOM, NIfTI, NRRD, MHA or a TIFF stack "
    "(--volume)"
)
UNSUPPORTED = f"helical and cone-beam projections are not supported; {_ADVICE}"
_EXPORT = "which is not supported; export it as NIfTI, NRRD, MHA or a TIFF stack (--volume)"
_RECONSTRUCT = f"which is not supported; {_ADVICE}"
_FORMATS = {
    ".txm": f"a Zeiss Xradia volume, {_EXPORT}",
    ".vgi": f"a VGStudio volume, {_EXPORT}",
    ".isq": f"a Scanco volume, {_EXPORT}",
    **dict.fromkeys((".txrm", ".xrm"), f"a Zeiss Xradia cone-beam scan, {_RECONSTRUCT}"),
    ".xtekct": f"a Nikon X-Tek cone-beam scan, {_RECONSTRUCT}",
    ".pca": f"a Phoenix cone-beam scan, {_RECONSTRUCT}",
    ".rsq": f"a Scanco cone-beam scan, {_RECONSTRUCT}",
    ".ptr": f"Siemens raw data, {_RECONSTRUCT}",
}


def unread_format(name: PurePath) -> str | None:
    """Say what a file of this name is and what to do with it, if it is in one of these formats."""
    return _FORMATS.get(name.suffix.lower())
