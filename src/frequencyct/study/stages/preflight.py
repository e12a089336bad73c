"""A check of the software and the device, before a study spends hours on them."""

import platform
from typing import Any

import numpy as np
import torch

from frequencyct.evaluation.metrics import FULL_WINDOW, windowed
from frequencyct.io.provenance import environment
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.arrays import denoise
from frequencyct.pipeline.simulate import Protocol, add_noise, noise_free_scan, simulator


def preflight(device: str) -> dict[str, Any]:
    """Simulate, project and denoise a small phantom, and raise an error if a result is wrong."""
    protocol, pixels = Protocol(views=360, channels=184), 128
    geometry = protocol.geometry(pixels, TORSO_FIELD_MM / pixels)
    phantom = draw_ellipses(TORSO, geometry)
    clean = noise_free_scan(to_hu(phantom)[None], geometry.pixel_mm, protocol)
    ours = projector(geometry, device).forward(phantom)
    mismatch = float(np.linalg.norm(ours - clean.sinogram[0]) / np.linalg.norm(ours))
    if not mismatch < 0.01:
        raise RuntimeError(f"the projector on {device} is {mismatch:.1%} from {simulator()}'s")
    scan = add_noise(clean, protocol.noise(0.003), 0)
    plain, fitted = (
        windowed(denoise(scan, method, device=device).image[0], to_hu(phantom), FULL_WINDOW)[0]
        for method in ("fbp", "frequencyct")
    )
    if not fitted > plain + 1:
        raise RuntimeError(f"a fit on {device} gave {fitted:.1f} dB, and plain FBP {plain:.1f} dB")
    return {
        "node": platform.node(),
        "device": torch.cuda.get_device_name(device) if device != "cpu" else device,
        "cuda": torch.version.cuda,
        "simulator": simulator(),
        "projector_mismatch": mismatch,
        "gain_db": fitted - plain,
        **environment(),
    }
