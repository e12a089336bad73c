"""Measured scans, scored on their own held-out views, and a simulated one of fine texture.

usage: python benchmarks/measured.py [INPUT[,GEOMETRY] ...]

Methods get every second view of an input's middle row. Each cell is the lead in dB over the best
Gaussian filter, whose width is chosen by looking at the answer: in the whole field / in the object.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter, gaussian_filter1d

from frequencyct import denoise, open_input
from frequencyct.evaluation.held_out import gaussian_rivals, hold_out
from frequencyct.physics.geometry import Array, covering_geometry, inscribed_circle
from frequencyct.physics.preprocess.detector import row_of_line_integrals
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.sources.measured import measured_scan
from frequencyct.scan import Scan

METHODS = "fbp", "frequencyct", "bm3d-psd", "dual-domain"


def textured(photons: float) -> tuple[Scan, Array]:
    """Scan porous grains at 900 views, with a blurring detector. The truth has 3,600 clean ones."""
    rng, side = np.random.default_rng(1), 1296

    def field(width: float) -> np.ndarray:
        smooth = gaussian_filter(rng.standard_normal((side, side)), width)
        return smooth / smooth.std()

    grains = (field(30) > -0.8) & (np.hypot(*(np.indices((side, side)) - side / 2)) < 590)
    image = grains * np.clip(0.5 + 0.3 * field(1.8) + 0.3 * field(4) + 0.2 * field(9), 0, 1.2)
    scanner = dict(views=3600, source_axis_mm=200, source_detector_mm=400)
    rays = projector(covering_geometry(side, 0.05, channels=side, **scanner)).forward(image)
    counts = photons * np.exp(-rays / rays.max()).reshape(3600, -1, 2).mean(2)
    geometry = covering_geometry(side // 2, 0.1, channels=side // 2, **scanner)
    true = projector(geometry).fbp(-np.log(gaussian_filter1d(counts, 0.6) / photons))
    read = gaussian_filter1d(rng.poisson(counts[::4]).astype(float), 0.6)
    read += rng.normal(0, 0.2 * photons**0.5, read.shape)
    sparse = replace(geometry, angles_deg=geometry.angles_deg[::4])
    return measured_scan(row_of_line_integrals(-np.log(read / photons).astype("f")), sparse), true


def row(name: str, scan: Scan, reference: Array) -> None:
    smooth, field = gaussian_filter(reference, 4), inscribed_circle(len(reference))
    regions = field, field & binary_fill_holes(smooth > 0.15 * smooth.max())

    def errors(image: Array) -> np.ndarray:
        return 10 * np.log10([np.mean((image - reference)[where] ** 2) for where in regions])

    plain = scan.reconstruction()[0]
    best = np.min([*map(errors, gaussian_rivals(plain))], 0)
    leads = (best - errors(denoise(scan, method).image[0]) for method in METHODS)
    print(
        f"| {name} |", *(f"{whole:+.2f} / {inside:+.2f} |" for whole, inside in leads), flush=True
    )


print("| Scan |", *(f"{method} |" for method in METHODS))
for argument in sys.argv[1:]:
    path, _, geometry_file = argument.partition(",")
    source = open_input(path, geometry=geometry_file or None)
    kept, held = hold_out(replace(source.scan([len(source) // 2]), mu_water=None), 2)
    row(Path(path).stem, kept, held[0])
row("fine texture", *textured(3000))
