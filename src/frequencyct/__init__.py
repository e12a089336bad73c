"""Zero-shot low-dose CT denoising. Research software, not a medical device.

The names below are imported on first use, so that importing one module does not load the rest.
"""

import importlib
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "Geometry": "physics.geometry",
    "InputError": "scan",
    "Method": "methods.base",
    "Scan": "scan",
    "Settings": "methods.base",
    "compare": "pipeline.comparing",
    "denoise": "pipeline.arrays",
    "denoise_file": "pipeline.files",
    "denoise_images": "pipeline.arrays",
    "denoise_sinogram": "pipeline.arrays",
    "open_images": "io.images.formats",
    "open_input": "pipeline.sources.opening",
    "read_scan": "io.scanfile",
    "simulate": "pipeline.simulate",
    "simulate_file": "pipeline.simulate_file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
