"""The time and peak memory of `frequencyct denoise` on an input, and on one ten times as long.

usage: python benchmarks/streaming.py [--slices 50] [FORMAT ...]

Run it on an idle machine. The method is FBP, on a small grid for projections, so that reading is a
large part of the work. The inputs and the scratch files take 3 GB.
"""

import argparse
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import tifffile
from made_up import DARK, PHOTONS, denoise_cost, frames, half_turn, write_data_exchange
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

VIEWS, CHANNELS, PIXELS = 900, 1024, 512


def images(count: int):
    rng, disc = np.random.default_rng(0), np.hypot(*(np.indices((PIXELS,) * 2) - PIXELS / 2)) < 200
    for _ in range(count):
        yield (np.where(disc, 0, -1000) + rng.normal(0, 20, disc.shape)).astype(np.int16)


def described(folder: Path, text: str = "") -> list[object]:
    (folder / "scanner.yaml").write_text(f"channel_mm: 1\npixel_mm: 4\n{text}")
    return ["--geometry", folder / "scanner.yaml"]


def hdf5(folder: Path, rows: int) -> list[object]:
    write_data_exchange(
        folder / "in.h5", VIEWS, rows, CHANNELS, compression="gzip", compression_opts=1
    )
    return [folder / "in.h5", *described(folder)]


def tiff(folder: Path, rows: int) -> list[object]:
    (folder / "in").mkdir()
    for view, frame in enumerate(frames(half_turn(VIEWS, CHANNELS)[1], rows)):
        tifffile.imwrite(folder / f"in/{view:04}.tif", frame)
    keys = f"beam: parallel\nvalues: counts\naxes: [view, row, channel]\nviews: {VIEWS}\n"
    keys += f"angle_step_deg: {180 / VIEWS}\nflat: {PHOTONS + DARK}\ndark: {DARK}\n"
    return [folder / "in", *described(folder, keys)]


def nifti(folder: Path, slices: int) -> list[object]:
    volume = np.stack(list(images(slices))).T
    nibabel.save(nibabel.Nifti1Image(volume, np.diag([0.7, 0.7, 1, 1])), folder / "in.nii.gz")
    return [folder / "in.nii.gz"]


def dicom(folder: Path, slices: int) -> list[object]:
    (folder / "in").mkdir()
    series = uid.generate_uid()
    for index, hu in enumerate(images(slices)):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.set_pixel_data(hu, "MONOCHROME2", 16)
        dataset.SOPClassUID, dataset.SeriesInstanceUID = uid.CTImageStorage, series
        dataset.PixelSpacing, dataset.ImagePositionPatient = [0.7, 0.7], [0, 0, index]
        dataset.save_as(folder / f"in/{index}.dcm", enforce_file_format=True)
    return [folder / "in"]


def main() -> None:
    makers = {make.__name__: make for make in (hdf5, tiff, nifti, dicom)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(makers), help=", ".join(makers))
    parser.add_argument("--slices", type=int, default=50, help="of the shorter input")
    options = parser.parse_args()
    print("| Format | Seconds | Ratio (target 12) | Peak MB | Ratio (target 1.3) |")
    for name in options.formats:
        costs = []
        for count in 2, options.slices, 10 * options.slices:  # The first run fills Numba's cache.
            with tempfile.TemporaryDirectory() as folder:
                source, *rest = makers[name](Path(folder), count)
                costs.append(denoise_cost(source, Path(folder, "out.h5"), *rest, "--method", "fbp"))
        cells = (f"{a:.0f} → {b:.0f} | {b / a:.2f} |" for a, b in zip(*costs[1:], strict=True))
        print(f"| {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
