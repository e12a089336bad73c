"""A hook of the build, which stops an installation at once on a Python that cannot work."""

import sys
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class CheckPython(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        needed = Path(self.root, ".python-version").read_text().strip()
        running = ".".join(map(str, sys.version_info[:2]))
        if running != needed:
            sys.exit(
                f"frequencyct needs Python {needed}, and this is {running}. It supports no older "
                "Python, and h5py and scikit-image have no wheels for a newer one. Make an "
                f"environment with `python{needed} -m venv` or `uv venv --python {needed}`, and "
                "install it there."
            )
