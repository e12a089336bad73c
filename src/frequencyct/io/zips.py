"""What Python cannot unpack from a zip archive."""

import zipfile

from frequencyct.scan import InputError

_READABLE = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_NAMES = {9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd", 99: "AES encryption"}


def check_compression(archive: object, method: int) -> None:
    if method not in _READABLE:
        raise InputError(
            f"{archive}: the zip archive's compression, {_NAMES.get(method, f'method {method}')}, "
            "is not supported; unpack it with another program, or pack it again with Deflate"
        )
