"""A pydicom plugin that decodes the JPEG family with imagecodecs.

pydicom's own choices for lossless JPEG are under the GPL (pylibjpeg-libjpeg), or corrupt the
heap by exporting a second zlib (python-gdcm 3.2.6, when imported before gzip).
"""

from functools import cache

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

_LABEL = "frequencyct"
_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_2000 = (
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)
_CODECS = {
    **dict.fromkeys(_JPEG, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(_JPEG_2000, "jpeg2k_decode"),
}
_END_OF_IMAGE = b"\xff\xd9"


def is_available(syntax: uid.UID) -> bool:
    return syntax in _CODECS


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    if _END_OF_IMAGE not in encoded:  # libjpeg would make up the missing rows.
        raise ValueError("the frame is truncated")
    # A frame that claims to be larger than its header says does not fit, and is refused.
    room = bytearray(runner.rows * runner.columns * 4)
    frame = getattr(imagecodecs, _CODECS[runner.transfer_syntax])(encoded, out=room)
    if frame.shape != (runner.rows, runner.columns):
        raise ValueError("the frame's shape is not its header's")
    return frame.astype(f"<u{runner.bits_allocated // 8}").tobytes()


@cache
def plugin_for(syntax: uid.UID) -> str:
    """Return the `decoding_plugin` to ask pydicom for, or an empty string if it needs none."""
    if not is_available(syntax):
        return ""
    get_decoder(syntax).add_plugin(_LABEL, (__name__, decode_frame.__name__))
    return _LABEL
