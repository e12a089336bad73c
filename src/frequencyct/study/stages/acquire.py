"""From a case to one noisy scan of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from frequencyct.io.scanfile import read_scan, write_scan
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.pipeline.simulate import add_noise, simulator


def acquire(prepared: Path, scan: Path, noise: Mapping[str, Any] | None, seed: int) -> None:
    """Draw noise from this model. With none, the prepared scan is noisy already."""
    case = read_scan(prepared)
    if noise is None:
        write_scan(scan, [case], {})
    else:
        noisy = add_noise(case, NoiseModel(**noise), seed)
        write_scan(scan, [noisy], {"seed": seed, "simulator": simulator()})
