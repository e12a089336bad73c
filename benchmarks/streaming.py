"""Peak memory of `frequencyct denoise` on a DICOM series of 100 slices and on one of 1,000.

Usage: python benchmarks/streaming.py [--pixels 64] [--method fbp] [OUTPUT_NAME ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset


def write_series(folder: Path, slices: int, pixels: int) -> None:
    folder.mkdir()
    rng, series = np.random.default_rng(0), uid.generate_uid()
    disc = np.hypot(*(np.indices((pixels, pixels)) - pixels / 2)) < 0.4 * pixels
    for index in range(slices):
        hu = np.where(disc, 0, -1000) + rng.normal(0, 20, disc.shape)
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.set_pixel_data(hu.astype(np.int16), "MONOCHROME2", 16)
        dataset.SOPClassUID, dataset.SeriesInstanceUID = uid.CTImageStorage, series
        dataset.PixelSpacing = [round(350 / pixels, 3)] * 2
        dataset.ImagePositionPatient = [0, 0, index]
        dataset.save_as(folder / f"{index}.dcm", enforce_file_format=True)


def peak_megabytes(source: Path, output: Path, method: str) -> float:
    arguments = ["denoise", str(source), str(output), "--method", method, "--quiet"]
    process = subprocess.Popen([sys.executable, "-m", "frequencyct", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"frequencyct {' '.join(arguments)} failed")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", nargs="*", default=["out.h5", "dicom"])
    parser.add_argument("--pixels", type=int, default=64)
    parser.add_argument("--method", default="fbp")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, counts = Path(name), (1, 100, 1000)  # The first run fills Numba's cache.
        for count in counts:
            write_series(folder / str(count), count, options.pixels)
        for output in options.outputs:
            _, few, many = (
                peak_megabytes(folder / str(n), folder / f"{n}-{output}", options.method)
                for n in counts
            )
            print(
                f"{output}: {few:.0f} MB for 100 slices, {many:.0f} MB for 1,000: {many / few:.3f}×"
            )


if __name__ == "__main__":
    main()
