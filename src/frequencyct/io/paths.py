"""Asking whether a path exists, without taking a failure to find out for a no.

Python's own `Path.exists`, `is_file` and `is_dir` return False on any error, such as a folder that
may not be searched or a file server that does not answer.
"""

import errno
from pathlib import Path

from frequencyct.scan import InputError


def exists(path: Path) -> bool:
    """Return whether something is at the path. Raise OSError if the system cannot tell."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def reason_of(error: OSError) -> str:
    """Say why a path could not be looked up."""
    return "the name is too long" if error.errno == errno.ENAMETOOLONG else str(error.strerror)


def require_input(path: Path) -> None:
    """Refuse a path that leads to no file or folder, and say why."""
    try:
        found = exists(path)
    except OSError as error:
        raise InputError(f"{path}: {reason_of(error)}") from None
    if not (found and (path.is_file() or path.is_dir())):
        raise InputError(f"{path}: no such file or folder")
