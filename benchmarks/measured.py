"""Really measured scans, with noise added, against the FBP of the original.

usage: python benchmarks/measured.py tooth.h5 htc2022_ta_full.mat

The Gaussian filter's width, and whether it acts on the sinogram or on the image, are chosen for
each cell by looking at the answer.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter

from frequencyct import denoise, open_input
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.pipeline.sources.measured import scan_from_line_integrals
from frequencyct.scan import Scan

WIDTHS = np.geomspace(0.3, 4, 24).tolist()


def cells(original: Scan, added: NoiseModel) -> list[str]:
    """Gains over plain FBP in dB: in the whole field, and in the object alone."""
    rays = added.sample(original.sinogram, np.random.default_rng(0))
    noisy = scan_from_line_integrals(rays, original.geometry)
    true, plain = original.reconstruction()[0], noisy.reconstruction()[0]
    smooth = gaussian_filter(true, 3)
    regions = inscribed_circle(len(true)), binary_fill_holes(smooth > 0.2 * smooth.max())

    def gain(image: Array, where: np.ndarray) -> float:
        before, after = (np.mean((x - true)[where] ** 2) for x in (plain, image))
        return float(10 * np.log10(before / after))

    filtered = [gaussian_filter(plain, width) for width in WIDTHS]
    filtered += [denoise(noisy, "sinogram-gaussian", {"sigma": w}).image[0] for w in WIDTHS]
    runs = (
        (noisy, "frequencyct"),
        (noisy, "dual-domain"),
        (replace(noisy, noise=added), "dual-domain"),
    )
    return [
        " / ".join(f"{max(gain(image, where) for image in images):.1f}" for where in regions)
        for images in (filtered, *(denoise(*run).image for run in runs))
    ]


print("| Scan | Photons | Best Gaussian | FrequencyCT | Dual-domain | Told the photons |")
print("|---|--:|--:|--:|--:|--:|")
for path in map(Path, sys.argv[1:]):
    scan = open_input(path).scan([0])
    for photons in 10_000, 1000:
        row = " | ".join(cells(scan, NoiseModel(photons, 0)))
        print(f"| {path.stem} | {photons:,} | {row} |", flush=True)
