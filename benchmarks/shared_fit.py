"""The default method's time and quality on a series: slices alone, and sharing one fit.

usage: python benchmarks/shared_fit.py DICOM_FOLDER

Run it on an idle machine. Times are of the whole command, start-up and files included, on a
simulated 10% scan of the folder's first 16 slices.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

from frequencyct import open_images, simulate
from frequencyct.evaluation.metrics import FULL_WINDOW, windowed
from frequencyct.io.scanfile import write_scan
from frequencyct.pipeline.simulate import reference_image

SLICES, ALONE = list(range(16)), [2, 8, 13]
volume = open_images(sys.argv[1])
hu = reference_image(volume.read(SLICES))
scan = simulate(hu, volume.pixel_mm, dose=0.1)


def run(indices: list[int]) -> tuple[float, np.ndarray]:
    """Seconds a slice, and each slice's PSNR."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "scan.h5"), Path(folder, "image.h5")
        write_scan(source, [scan.take(indices)], {})
        start = time.perf_counter()
        command = ["frequencyct", "denoise", source, output, "--quiet", "--device", "cpu"]
        subprocess.run([sys.executable, "-m", *command], check=True)
        seconds = time.perf_counter() - start
        with h5py.File(output) as file:
            pairs = zip(file["image"], hu[indices], strict=True)
            return seconds / len(indices), np.array([windowed(*x, FULL_WINDOW)[0] for x in pairs])


times, alone = zip(*(run([index]) for index in ALONE), strict=True)
print(f"Alone: {np.median(times):.1f} s a slice, {np.mean(alone):.2f} dB on slices {ALONE}")
each, together = run(SLICES)
print(f"Sharing a fit: {each:.1f} s a slice, {together[ALONE].mean():.2f} dB on the same slices")
