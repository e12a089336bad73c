"""Our projector against ASTRA's, and FrequencyCT against BM3D, on the demo slice.

usage: python benchmarks/speed.py

Run it on an idle machine. Times are the median of warm runs, on all cores.
"""

import multiprocessing
import os
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import astra

from frequencyct import denoise, open_images, simulate
from frequencyct.physics.projection.astra_backend import astra_forward, astra_projector
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import to_attenuation
from frequencyct.pipeline.simulate import reference_image
from frequencyct.scan import Scan
from frequencyct.study.datasets.demo import demo_file


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def peak_megabytes(scan: Scan) -> float:
    denoise(scan, "frequencyct", device="cpu")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    volume = open_images(demo_file())
    hu = reference_image(volume.read([0]))[0]
    scan, image = simulate(hu, volume.pixel_mm, dose=0.1), to_attenuation(hu)
    geometry, sinogram, ours = scan.geometry, scan.sinogram[0], projector(scan.geometry)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        memory = fresh.submit(peak_megabytes, scan).result()

    def astra_back() -> None:
        with astra_projector(geometry) as identifier:
            astra.data2d.delete(astra.create_backprojection(sinogram, identifier)[0])

    races = {
        "Forward projection | ASTRA's": (
            lambda: ours.forward(image),
            lambda: astra_forward(image, geometry),
        ),
        "FBP | ASTRA's back-projection alone": (lambda: ours.fbp(sinogram), astra_back),
        "FrequencyCT: fit, inference, FBP | `bm3d`": (
            lambda: denoise(scan, "frequencyct", device="cpu"),
            lambda: denoise(scan, "bm3d", device="cpu"),
        ),
    }
    print(f"{os.cpu_count()} cores, {geometry.pixels}² pixels, {sinogram.shape} rays\n")
    print("| Ours | Against | Ours (s) | Theirs (s) | Ratio |\n|---|---|--:|--:|--:|")
    for name, (first, second) in races.items():
        mine, theirs = seconds(first, 5), seconds(second, 3)
        print(f"| {name} | {mine:.3f} | {theirs:.2f} | {theirs / mine:.1f} |", flush=True)
    print(f"\nA process that runs FrequencyCT peaks at {memory:.0f} MB.")


if __name__ == "__main__":
    main()
