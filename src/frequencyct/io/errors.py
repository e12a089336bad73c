"""Turning a library's failure to read a file into a message."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from frequencyct.scan import InputError

_UNREACHABLE = (errno.ENOENT, errno.EACCES, errno.ESTALE, errno.EIO)


@contextmanager
def format_errors(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _UNREACHABLE:
            raise InputError(f"{path}: {os.strerror(error.errno)}") from None
        raise InputError(
            f"{path}: not readable as {kind}; truncated or damaged? ({error})"
        ) from None
