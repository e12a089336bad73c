"""From a user's file to a result on disk, one slice in memory at a time."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from frequencyct.io.atomic import atomic
from frequencyct.io.destination import check_destinations
from frequencyct.io.images.formats import open_images
from frequencyct.io.outputs import HDF5, Layout, writer
from frequencyct.io.progress import Progress, change_marks
from frequencyct.io.provenance import stamp
from frequencyct.io.scanfile import write_scan
from frequencyct.methods.base import Budget
from frequencyct.methods.registry import DEFAULT_METHOD
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.pipeline.denoise import Denoiser
from frequencyct.pipeline.simulate import Protocol, simulate, simulator
from frequencyct.pipeline.slices import LONG, denoise_remaining
from frequencyct.pipeline.sources.base import ImageSource
from frequencyct.pipeline.sources.opening import Source, open_input
from frequencyct.scan import InputError, Scan

log = logging.getLogger(__name__)


def _progress(count: int, what: str, show: bool, delay: float = 0) -> Iterator[int]:
    with tqdm(range(count), what, unit="slice", disable=not show, delay=delay) as bar:
        yield from bar


def _named(path: Path | str, suffixes: tuple[str, ...], what: str) -> Path:
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name of {what} must end in {suffixes[0]}")
    return Path(path)


def simulate_file(
    source: Path | str,
    output: Path | str,
    dose: float | None = 0.1,
    seed: int = 0,
    *,
    series: str | None = None,
    protocol: Protocol | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> None:
    """Write the scan file of DICOM or NIfTI images at a fraction of the full dose.

    A dose of None is noise-free.
    """
    protocol, output = protocol or Protocol(), _named(output, HDF5, "a scan file")
    if dose is not None:
        protocol.noise(dose)
    check_destinations([(output, "simulated scan")], [Path(source)], overwrite)
    volume = open_images(source, series)
    if not np.isclose(*volume.spacing_mm, rtol=0.01):
        raise InputError(f"{source}: its pixels are not square; resample it to simulate a scan")
    try:
        protocol.geometry(max(volume.shape), volume.pixel_mm)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    images, cut = ImageSource(volume), 0

    def parts() -> Iterator[Scan]:
        nonlocal cut
        for index in _progress(len(volume), "simulate", progress):
            hu = images.marked([index])
            cut += _cut_off(hu[0])
            yield simulate(hu, volume.pixel_mm, dose, seed, protocol, [index])

    record: dict[str, Any] = {"product": "simulated scan", "dose": dose, "seed": seed}
    record |= {"protocol": protocol.model_dump(mode="json"), "simulator": simulator()}
    write_scan(output, parts(), record)
    if cut:
        log.warning("tissue outside the scanner's circle was left out of %d slice(s)", cut)


def _cut_off(hu: Array) -> bool:
    top, left = ((max(hu.shape) - side) // 2 for side in hu.shape)
    seen = inscribed_circle(max(hu.shape))[top : top + hu.shape[0], left : left + hu.shape[1]]
    return bool(np.mean((hu > -500) & ~seen) > 0.005)


def denoise_file(
    source: Path | str,
    output: Path | str,
    method: str = DEFAULT_METHOD,
    *,
    settings: Mapping[str, Any] | None = None,
    budget: Budget = "quick",
    seed: int = 0,
    device: str = "auto",
    series: str | None = None,
    geometry: Path | str | None = None,
    centre: float | None = None,
    photons: float | None = None,
    sinogram: Path | str | None = None,
    preview: Path | str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> None:
    """Denoise images, projections or a scan file. The output's name chooses its format.

    `sinogram` names a scan file for the denoised sinogram, and `preview` a PNG of the middle
    slice. See `open_input` for the options that describe the input. If a long input is
    interrupted, the same call goes on from its finished slices.
    """
    denoiser = Denoiser.named(method, settings, budget, seed, device)
    paths = {"image": Path(output)}
    if sinogram is not None:
        paths["denoised sinogram"] = _named(sinogram, HDF5, "a sinogram file")
        chosen = denoiser.method(denoiser.settings)
        if chosen.domain != "sinogram" and not chosen.projects_result:
            raise InputError(f"{sinogram}: {method} works on the image, so it gives no sinogram")
    if preview is not None:
        paths["preview"] = _named(preview, (".png",), "a preview")
    opening = source, series, geometry, centre, photons, denoiser.device
    opened = open_input(*opening)
    record = {**denoiser.record(), "budget": budget, "input": opened.record()}
    provenance = stamp({"product": "image", **record})
    shape = (len(opened), *opened.shape)
    write = writer(
        paths["image"], Layout(shape, opened.pixel_mm, opened.unit, provenance, opened.volume)
    )
    check_destinations([(path, kind) for kind, path in paths.items()], opened.files, overwrite)
    if record["input"].get("centre_estimated"):
        log.info("rotation centre: channel %g (estimated)", record["input"]["centre"])
    # A damaged last slice should not come to light after hours of work.
    for index in _progress(len(opened), "check", progress, delay=1):
        opened.check(index)
    # It lies beside the output, or in the nearest folder above it that exists yet.
    place = paths["image"].resolve()
    home = next(parent for parent in place.parents if parent.exists())
    key = provenance, series, centre, photons, bool(sinogram), change_marks(opened.files)
    kept, resumable = Progress(home / place.name, *key), len(opened) >= LONG
    try:
        done = sum(map(kept.has, range(len(opened))))
        if done:
            log.info("resuming: %d of %d slices are done", done, len(opened))
        with tqdm(
            desc=denoiser.method.name,
            total=len(opened),
            initial=done,
            unit="slice",
            disable=not progress,
        ) as bar:
            for count in denoise_remaining(opened, opening, denoiser, kept, bool(sinogram)):
                bar.update(count)
        with ExitStack() as stack:
            scratch = {k: stack.enter_context(atomic(path.resolve())) for k, path in paths.items()}
            write(scratch["image"], (kept.load(i)["image"][0] for i in range(len(opened))))
            if sinogram:
                parts = (
                    replace(
                        opened.scan([i]), sinogram=kept.load(i)["sinogram"], noise=None, image=None
                    )
                    for i in range(len(opened))
                )
                write_scan(
                    scratch["denoised sinogram"], parts, {"product": "denoised sinogram", **record}
                )
            if preview:
                _preview(scratch["preview"], denoiser, opened, kept)
        resumable = False
    except (InputError, FloatingPointError):
        resumable = False
        raise
    finally:
        if not resumable:
            kept.clear()


def _preview(path: Path, denoiser: Denoiser, source: Source, kept: Progress) -> None:
    from frequencyct.io.preview import write_preview

    index = len(source) // 2
    scan, after = source.scan([index]), kept.load(index)["image"][0]
    before = source.finish([index], scan, scan.in_units(scan.reconstruction(denoiser.device)))[0]
    title = f"{denoiser.method.label}, slice {index + 1} of {len(source)}"
    write_preview(path, before, after, source.unit, title)
