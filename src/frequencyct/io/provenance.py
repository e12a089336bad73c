"""What made a result: its settings and seed, the code, and the packages under it."""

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
    """The release, a digest that tells apart edits of it, and the numerical packages' versions."""
    digest = hashlib.sha256()
    for source in sorted(Path(frequencyct.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    packages = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    return {"code_version": f"{frequencyct.__version__}+{digest.hexdigest()[:12]}", **packages}


def stamp(record: Mapping[str, Any]) -> str:
    """The record and the environment, as JSON."""
    return json.dumps({**record, "environment": environment()})
