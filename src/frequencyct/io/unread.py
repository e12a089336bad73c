"""Formats that users bring and that are not read, so that a refusal can name them."""

from pathlib import PurePath

_CONVERT = "which is not supported; convert it to NIfTI in HU"
_RECONSTRUCT = "which is not supported; denoise the reconstructed volume, as NIfTI in HU"
_FORMATS = {
    **dict.fromkeys((".nrrd", ".nhdr"), f"an NRRD volume, {_CONVERT}"),
    **dict.fromkeys((".mha", ".mhd"), f"a MetaImage (MHA) volume, {_CONVERT}"),
    ".txm": f"a Zeiss Xradia volume, {_CONVERT}",
    ".vgi": f"a VGStudio volume, {_CONVERT}",
    **dict.fromkeys((".txrm", ".xrm"), f"a Zeiss Xradia cone-beam scan, {_RECONSTRUCT}"),
    ".xtekct": f"a Nikon X-Tek cone-beam scan, {_RECONSTRUCT}",
}


def unread_format(name: PurePath) -> str | None:
    """Say what a file of this name is and what to do with it, if it is in one of these formats."""
    return _FORMATS.get(name.suffix.lower())
