"""A seeded sweep of images with a known truth. None may come out worse than it went in.

usage: python benchmarks/never_worse.py [--first N] [--count N] [--model FILE] [DICOM ...]

The DICOM slices, if any are given, join the phantoms as anatomies. It exits with 1 if any image's
error grows by more than 5% plus 1 HU.
"""

import argparse
import sys

import numpy as np

from frequencyct import denoise_images, open_input
from frequencyct.evaluation.known_truth import sample

parser = argparse.ArgumentParser()
parser.add_argument("files", nargs="*")
parser.add_argument("--first", type=int, default=1000)
parser.add_argument("--count", type=int, default=120)
parser.add_argument("--other-unit", action="store_true", help="hide that the images are in HU")
parser.add_argument("--model", help="a model to apply, in place of a fit to each image")
options = parser.parse_args()
slices = [open_input(file).volume.read([0])[0] for file in options.files]

shift, factor = (1500, 7) if options.other_unit else (0, 1)
gains, worse = [], 0
for seed in range(options.first, options.first + options.count):
    case = sample(seed, slices)
    denoised = denoise_images((case.noisy + shift) * factor, case.pixel_mm, model=options.model)
    denoised = denoised / factor - shift
    before, after = case.error(case.noisy), case.error(denoised)
    worse += (harmed := after > case.allowed())
    if before > 2:
        gains.append(20 * np.log10(before / after))
    print(f"{seed}: {case.name}: {before:.1f} to {after:.1f} HU{' WORSE' * harmed}", flush=True)
print(f"{worse} of {options.count} are worse. Of the {len(gains)} with over 2 HU of noise,")
print(
    f"{np.sum(np.array(gains) > 1)} gain over 1 dB; the median gain is {np.median(gains):.1f} dB."
)
sys.exit(worse > 0)
