"""Check and time the GPU path. It needs neither Snakemake nor ASTRA.

usage: PYTHONPATH=src python benchmarks/gpu.py [--device cuda] [--slices 300]

It exits with 1 if the device's results are wrong. Times are reported beside their targets.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from frequencyct.evaluation.metrics import FULL_WINDOW, windowed
from frequencyct.io.images.volume import HeldVolume
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses, project_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.projection.torch_backend import TorchProjector
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.simulate import Protocol, add_noise
from frequencyct.pipeline.sources.images import Images
from frequencyct.pipeline.sources.scans import HeldScan
from frequencyct.pipeline.torch_state import plain_torch
from frequencyct.scan import InputError, Scan


def seconds(work: Callable[[], object], device: str) -> float:
    start = time.perf_counter()
    work()
    if device != "cpu":
        torch.cuda.synchronize(device)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries this script without a GPU")
    parser.add_argument("--slices", type=int, default=300, help="of the timed scan")
    parser.add_argument("--compared", type=int, default=24, help="slices also run on the CPU")
    options = parser.parse_args()
    try:
        fast = Runner.named("frequencyct", device=options.device)
    except InputError as error:
        parser.error(str(error))
    device, protocol = fast.device, Protocol()
    geometry = protocol.geometry(512, TORSO_FIELD_MM / 512)
    phantom, exact = draw_ellipses(TORSO, geometry), project_ellipses(TORSO, geometry)
    clean = Scan(np.broadcast_to(exact, (options.slices, *exact.shape)), geometry, None)
    scan = add_noise(clean, protocol.noise(0.1), 0)

    def first(count: int) -> Scan:
        return scan.take(list(range(min(count, len(scan)))))

    def psnr(runner: Runner, part: Scan) -> np.ndarray:
        runner.run(HeldScan(part), finished := {})
        images = (finished[index].image for index in range(len(part)))
        return np.array([windowed(image, to_hu(phantom), FULL_WINDOW)[0] for image in images])

    mismatch = 0.0
    for name, data in ("forward", phantom), ("adjoint", exact), ("fbp", exact):
        a, b = (
            getattr(p, name)(data) for p in (TorchProjector(geometry, device), projector(geometry))
        )
        mismatch = max(mismatch, float(np.linalg.norm(a - b) / np.linalg.norm(b)))
    batched = psnr(fast, first(options.compared))
    alone = np.concatenate(
        [psnr(fast, scan.take([index])) for index in range(min(4, len(batched)))]
    )
    on_cpu = psnr(replace(fast, device="cpu"), first(options.compared))
    default = [psnr(Runner.named(device=name), first(1))[0] for name in (device, "cpu")]
    repeated = np.abs(psnr(fast, first(options.compared)) - batched).max()
    checks = {
        "A second run against the first, dB": (repeated, 0),
        "Projector against the CPU's, relative error": (mismatch, 1e-3),
        "Mean PSNR against the CPU's, dB": (abs(batched.mean() - on_cpu.mean()), 0.1),
        "A slice alone against in a batch, dB": (np.abs(alone - batched[: len(alone)]).max(), 0.05),
        # One fit each, from the devices' different random numbers.
        "The default method against the CPU's, dB": (abs(default[0] - default[1]), 0.5),
    }
    print(
        torch.cuda.get_device_name(device) if device != "cpu" else "CPU",
        "with torch",
        torch.__version__,
    )
    for name, (value, limit) in checks.items():
        print(f"{name}: {value:.2g} (at most {limit:g}) {'ok' if value <= limit else 'WRONG'}")

    method = fast.method(fast.settings, device=device)
    count = min(max(method.slices_at_once(geometry), 2), len(scan))
    batch = [scan.take([index]) for index in range(count)]
    with plain_torch(device):
        method.fit_each(batch)
        one = seconds(lambda: method.fit_each(batch[:1]), device)
        each = seconds(lambda: method.fit_each(batch), device) / len(batch)
    print(
        f"A fit alone takes {one:.3f} s, and {each:.3f} s in a batch of {len(batch)}: "
        f"{one / each:.1f}× (target 10×)"
    )
    noisy = np.concatenate([scan.take([i]).reconstruction(device) for i in range(len(scan))])
    images, ours = (
        Images(HeldVolume(to_hu(noisy), geometry.pixel_mm), device),
        Runner.named(device=device),
    )
    for name, runner, source in (
        ("FrequencyCT, from projections", fast, HeldScan(scan)),
        ("The default method, from images", ours, images),
        ("The default method, from projections", ours, HeldScan(scan)),
    ):
        total = seconds(partial(runner.run, source, {}), device)
        print(f"{name}: {len(scan)} slices take {total:.1f} s (goal 30 s for 300 on an H100)")
    return int(not all(value <= limit for value, limit in checks.values()))


if __name__ == "__main__":
    sys.exit(main())
