"""The provenance of a result: its settings, its seed and the versions of the code and packages."""

import hashlib
import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import frequencyct

_PACKAGES = ("astra-toolbox", "bm3d", "numba", "numpy", "scikit-image", "scipy", "torch")


@cache
def environment() -> dict[str, Any]:
    """Return the versions of this package, of Python and of the numerical packages.

    This package's version includes a digest of its source, which distinguishes edits of a release.
    """
    digest = hashlib.sha256()
    for source in sorted(Path(frequencyct.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    packages = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    return {"code_version": f"{frequencyct.__version__}+{digest.hexdigest()[:12]}", **packages}


def stamp(record: Mapping[str, Any]) -> str:
    """Return the record as JSON, with the environment added to it."""
    return json.dumps({**record, "environment": environment()})
