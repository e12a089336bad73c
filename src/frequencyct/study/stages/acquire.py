"""Making one noisy scan from a prepared case."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from frequencyct.io.scanfile import read_scan, write_scan
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.pipeline.simulate import add_noise, simulator


def acquire(prepared: Path, scan: Path, noise: Mapping[str, Any] | None, seed: int) -> None:
    """Write a scan with noise drawn from the model `noise`.

    If `noise` is None, the prepared scan is already noisy and is written as it is.
    """
    case = read_scan(prepared)
    if noise is None:
        write_scan(scan, [case], {})
    else:
        noisy = add_noise(case, NoiseModel(**noise), seed)
        write_scan(scan, [noisy], {"seed": seed, "simulator": simulator()})
