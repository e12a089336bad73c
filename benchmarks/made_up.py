"""The large inputs that the benchmarks make for themselves, and how they time a command."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from frequencyct.physics.geometry import Geometry, even_angles
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, project_ellipses

PHOTONS, DARK = 5000, 100
_WATCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
"""A child's peak memory starts at its parent's size, so a small process starts the command."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The most memory that any one of its processes held."""


def denoise_cost(*arguments: object) -> Cost:
    """Run `frequencyct denoise`, from the start of Python to the last byte written."""
    command = ["frequencyct", "denoise", *map(str, arguments), "--quiet"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    start = time.perf_counter()
    watcher = [sys.executable, "-c", _WATCHER, sys.executable, "-m", *command]
    peak = subprocess.run(watcher, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return Cost(time.perf_counter() - start, int(peak) / (1e6 if sys.platform == "darwin" else 1e3))


def half_turn(views: int, channels: int) -> tuple[Geometry, np.ndarray]:
    """Return an off-centre parallel scan of a phantom, and its counts without noise."""
    pitch = TORSO_FIELD_MM / channels
    angles, offset = even_angles(views, 180), round(0.0115 * channels, 1)
    geometry = Geometry("parallel", angles, channels, pitch, channels, pitch, axis_offset=offset)
    return geometry, PHOTONS * np.exp(-project_ellipses(TORSO, geometry) / 3)


def frames(expected: np.ndarray, rows: int):
    """Yield a noisy detector image for each view of (view, channel)."""
    rng = np.random.default_rng(0)
    for view in expected:
        noise = np.sqrt(view) * rng.standard_normal((rows, len(view)), np.float32)
        yield (DARK + view + noise).round().astype(np.uint16)


def write_data_exchange(path: Path, views: int, rows: int, channels: int, **options) -> Geometry:
    """Write that scan as a beamline does, with one chunk for each projection."""
    geometry, counts = half_turn(views, channels)
    stacks = {
        "data": counts,
        "data_white": np.full((40, channels), PHOTONS, float),
        "data_dark": np.full((10, channels), 4.0),
    }
    with h5py.File(path, "w") as file:
        file["exchange/theta"] = geometry.angles_deg
        for name, expected in stacks.items():
            shape = len(expected), rows, channels
            stack = file.create_dataset(
                f"exchange/{name}", shape, "u2", chunks=(1, *shape[1:]), **options
            )
            for index, frame in enumerate(frames(expected, rows)):
                stack[index] = frame
    return geometry
