"""How large an input may be. Each limit is checked from headers, before any data is read."""

from frequencyct.scan import InputError

MAX_FILES = 200_000
"""The largest number of files in a folder or a zip archive."""
MAX_FILE_BYTES = 8 * 2**30
"""The largest size of one DICOM file after unpacking."""
MAX_SLICES = 20_000
MAX_IMAGE_SIDE = 4096
MAX_VIEWS = 20_000
MAX_CHANNELS = 8192
MAX_LOADED_BYTES = 4 * 2**30
"""The largest size of an array in a format that cannot be read in parts."""
MAX_TEXT_BYTES = 2**20
"""The largest size of a geometry file."""


def check_size(name: object, what: str, size: float, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name}: {size:,} {what} is past the limit of {limit:,}")
