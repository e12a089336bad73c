"""Really measured scans, with noise added, against the FBP of the original.

usage: python benchmarks/measured.py tooth.h5 htc2022_ta_full.mat

No method is told the photon count. The Gaussian filter's width, and whether it acts on the sinogram
or on the image, are chosen by looking at the answer.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from frequencyct import denoise, open_input
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.physics.noise import NoiseModel
from frequencyct.pipeline.inputs import scan_from_line_integrals
from frequencyct.scan import Scan

WIDTHS = np.geomspace(0.3, 4, 24).tolist()


def gains(original: Scan, photons: float) -> list[float]:
    """In dB over plain FBP: of the best Gaussian filter, of FrequencyCT and of dual-domain."""
    rays = NoiseModel(photons, 0).sample(original.sinogram, np.random.default_rng(0))
    noisy = scan_from_line_integrals(rays, original.geometry)
    true, plain = original.reconstruction()[0], noisy.reconstruction()[0]
    inside = inscribed_circle(len(true))

    def gain(image: Array) -> float:
        before, after = (np.mean((x - true)[inside] ** 2) for x in (plain, image))
        return float(10 * np.log10(before / after))

    filtered = [gaussian_filter(plain, width) for width in WIDTHS]
    filtered += [denoise(noisy, "sinogram-gaussian", {"sigma": w}).image[0] for w in WIDTHS]
    learned = [gain(denoise(noisy, name).image[0]) for name in ("frequencyct", "dual-domain")]
    return [max(map(gain, filtered)), *learned]


print("| Scan | Photons | Best Gaussian | FrequencyCT | Dual-domain |\n|---|--:|--:|--:|--:|")
for path in map(Path, sys.argv[1:]):
    scan = open_input(path).scan([0])
    for photons in 10_000, 1000:
        cells = " | ".join(f"{value:.1f}" for value in gains(scan, photons))
        print(f"| {path.stem} | {photons:,} | {cells} |", flush=True)
