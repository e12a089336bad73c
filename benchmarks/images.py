"""Low-dose images whose sinograms are withheld.

usage: python benchmarks/images.py results/sample [METHOD ...]

It takes the plain FBP images of a finished sample study, at 10% dose.
"""

import sys
from pathlib import Path

import numpy as np

from frequencyct import denoise_images
from frequencyct.evaluation.metrics import FULL_WINDOW, body_mask, windowed
from frequencyct.study.stages.case_files import read_images, read_reference

folder = Path(sys.argv[1])
for method in sys.argv[2:] or ["frequencyct", "dual-domain"]:
    gains = []
    for path in sorted(folder.glob("images/sample/[!_]*/dose0.1-draw0/fbp.h5")):
        case = path.parents[1].name
        known = read_reference(folder / "cases/sample" / case / "reference.h5")
        noisy, reference = read_images(path, known)[0], known.image[0]
        denoised = denoise_images(noisy, known.pixel_mm, method)
        before, after = (windowed(image, reference, FULL_WINDOW)[0] for image in (noisy, denoised))
        shift = (denoised - noisy)[body_mask(reference)].mean()
        gains.append(after - before)
        print(f"{case}: {before:.2f} to {after:.2f} dB; the body's mean moves by {shift:+.2f} HU")
    print(f"{method}: mean gain {np.mean(gains):.2f} dB, least {min(gains):.2f} dB\n", flush=True)
