"""The whole command at the sizes that users bring, side by side with BM3D and algotom.

usage: python benchmarks/real_sizes.py [--series DICOM_FOLDER] [--rows 16]

Run it on an idle machine. It uses two cores. The folder's slices are repeated to make 120. Each
rival is timed before and after our commands, and its mean time counts.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import pydicom
from made_up import DARK, PHOTONS, Cost, denoise_cost, write_data_exchange

SLICES, VIEWS, CHANNELS = 120, 1800, 2048


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(name: str, cost: Cost, result: str, target: int) -> None:
    spent = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
    print(f"{name} ({spent}): {result} (target {target}×)", flush=True)


def repeat_series(source: Path, folder: Path, count: int) -> None:
    folder.mkdir()
    files = sorted(source.iterdir())
    for index in range(count):
        dataset = pydicom.dcmread(files[index % len(files)])
        dataset.ImagePositionPatient, dataset.InstanceNumber = [0, 0, index], index + 1
        dataset.SOPInstanceUID = pydicom.uid.generate_uid()
        dataset.save_as(folder / f"{index}.dcm")


def images(source: Path, folder: Path) -> None:
    vars(np).setdefault("trapz", np.trapezoid)  # The package still calls the old name.
    import bm3d

    from frequencyct import open_images

    repeat_series(source, folder / "series", SLICES)
    one = folder / "series/0.dcm"
    image = (open_images(one).read([0])[0].clip(-1000, 1000) + 1000) / 2000
    denoise_cost(one, folder / "warm.dcm", "--set", "steps=1")  # This fills Numba's cache.
    calls = [seconds(lambda: bm3d.bm3d(image, 0.01)) for _ in range(3)][1:]
    alone = denoise_cost(one, folder / "one.dcm")
    series = denoise_cost(folder / "series", folder / "denoised")
    rival = np.mean(calls + [seconds(lambda: bm3d.bm3d(image, 0.01)) for _ in range(2)])
    each = series.seconds / SLICES
    print(f"A bare call of bm3d on {image.shape}: {rival:.2f} s")
    report(f"{SLICES} slices", series, f"{each:.2f} s a slice, {rival / each:.1f}× as fast", 8)
    report("One slice", alone, f"{alone.seconds / rival:.2f}× as long", 2)


def projections(rows: int, folder: Path) -> None:
    from algotom.rec.reconstruction import dfi_reconstruction, fbp_reconstruction

    geometry = write_data_exchange(source := folder / "rows.h5", VIEWS, rows, CHANNELS)
    with h5py.File(source) as file:
        sinograms = -np.log((file["exchange/data"][:, :2].astype("f") - DARK) / PHOTONS)
    given = dict(
        center=geometry.axis_channel, angles=geometry.angles, apply_log=False, filter_name=None
    )
    rivals = {
        "dfi_reconstruction": lambda: dfi_reconstruction(sinograms[:, 0], **given),
        "dfi_reconstruction, two rows at once": lambda: dfi_reconstruction(
            sinograms, **given, ncore=2
        ),
        "fbp_reconstruction": lambda: fbp_reconstruction(sinograms[:, 0], **given, gpu=False),
    }
    rivals["dfi_reconstruction"]()

    def a_row(name: str) -> float:
        return seconds(rivals[name]) / (2 if "two rows" in name else 1)

    write_data_exchange(small := folder / "small.h5", 90, 1, 64)
    denoise_cost(small, folder / "warm.h5", "--set", "steps=1")
    before = {name: a_row(name) for name in rivals}
    fbp = denoise_cost(source, folder / "fbp.h5", "--method", "fbp")
    fastest = min(before, key=before.__getitem__)
    between, default = a_row(fastest), denoise_cost(source, folder / "default.h5")
    rival = np.mean([before[fastest], between, a_row(fastest)])
    for name, value in (before | {fastest: rival}).items():
        print(f"algotom's {name}: {value:.2f} s a row")
    each = fbp.seconds / rows
    report("FBP", fbp, f"{each:.2f} s a row, {rival / each:.1f}× as fast", 4)
    each = default.seconds / rows
    report("The default method", default, f"{each:.1f} s a row, {each / rival:.1f}× as long", 6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, help="a folder with one series of 512² pixels")
    parser.add_argument("--rows", type=int, default=16, help="0 leaves the projections out")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        if options.series:
            images(options.series, Path(name))
        if options.rows:
            projections(options.rows, Path(name))


if __name__ == "__main__":
    main()
