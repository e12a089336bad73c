"""Check the measure of structure in the removed part, on results whose quality is known.

usage: python benchmarks/structure.py DICOM... [--pair BEFORE AFTER]...

Each slice is denoised and blurred, both as it is and as the FBP of a simulated 10% dose. Seeded
images with a known truth then have exactly their noise removed. A pair is any other result.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.ndimage import gaussian_filter

import frequencyct
from frequencyct.evaluation.change import STRUCTURE_LIMIT, Pair
from frequencyct.evaluation.known_truth import sample
from frequencyct.physics.units import AIR_HU

parser = argparse.ArgumentParser()
parser.add_argument("files", nargs="*")
parser.add_argument("--pair", nargs=2, action="append", default=[], help="two images in HU")
options = parser.parse_args()
shares = defaultdict(list)


def measure(name: str, before: np.ndarray, after: np.ndarray) -> None:
    shares[name].append(Pair(before - AIR_HU, after - AIR_HU).change().structure)


for file in options.files:
    volume = frequencyct.open_images(file)
    hu = volume.read([0])[0].clip(-1024)
    scan = frequencyct.simulate(hu, volume.pixel_mm, dose=0.1)
    noisy = frequencyct.denoise(scan, "fbp").image[0]
    for kind, before, after in (
        ("Clinical images", hu, frequencyct.denoise_images(hu, volume.pixel_mm)),
        ("10% dose", noisy, frequencyct.denoise(scan).image[0]),
    ):
        measure(f"{kind}, the default method", before, after)
        for width in 1, 2:
            measure(f"{kind}, a blur of {width} px", before, gaussian_filter(before, width))
for case in map(sample, range(2000, 2200)):
    if case.error(case.noisy) > 2:
        measure("Known truth, all of the noise removed", case.noisy, case.truth)
for pair in options.pair:
    measure(" to ".join(pair), *(frequencyct.open_images(path).read([0])[0] for path in pair))

print("| Result | Median | Range | Flagged |\n|---|--:|--:|--:|")
for name, found in shares.items():
    known = np.array(found)[np.isfinite(found)]
    flagged = f"{np.sum(known > STRUCTURE_LIMIT)} of {len(known)}"
    print(
        f"| {name} | {np.median(known):.0%} | {known.min():.0%} to {known.max():.0%} | {flagged} |"
    )
