"""From a user's file to a result on disk, with only a few slices in memory at a time."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from frequencyct.io.atomic import Draft, drafting
from frequencyct.io.destination import check_free, check_places
from frequencyct.io.images.formats import open_images
from frequencyct.io.outputs import HDF5, Layout, writer
from frequencyct.io.progress import FinishedSlice, Progress
from frequencyct.io.provenance import stamp
from frequencyct.io.scanfile import write_scan
from frequencyct.methods.base import Budget
from frequencyct.methods.registry import DEFAULT_METHOD
from frequencyct.physics.embedding import mark_padding
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.physics.preprocess.repairs import Repairs
from frequencyct.pipeline.finishing import unchanged
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.simulate import (
    Protocol,
    add_noise,
    noise_free_scan,
    reference_image,
    simulator,
)
from frequencyct.pipeline.sources.base import FileSource, Source
from frequencyct.pipeline.sources.images import ImageFiles
from frequencyct.pipeline.sources.opening import open_input
from frequencyct.scan import InputError, Scan

log = logging.getLogger(__name__)

Opened = TypeVar("Opened", bound=FileSource)

_RESUMABLE_SLICES = 8
"""From this many slices up, a run that fails keeps its finished ones."""


def _counted(count: int, what: str, show: bool, delay: float = 0) -> Iterator[int]:
    with tqdm(range(count), what, unit="slice", disable=not show, delay=delay) as bar:
        yield from bar


def _named(path: Path | str, suffixes: tuple[str, ...], what: str) -> Path:
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name of {what} must end in {suffixes[0]}")
    return Path(path)


@contextmanager
def _input_and_outputs(
    source: Path | str, opener: Callable[[], Opened], paths: Mapping[str, Path], overwrite: bool
) -> Iterator[tuple[Opened, dict[str, Draft]]]:
    """Hold a draft of each output, and open the input.

    If the block succeeds and the input has not changed, publish the drafts, ending with the first.
    """
    check_places(list(paths.values()), [Path(source)])
    with ExitStack() as stack:
        drafts = {
            name: stack.enter_context(drafting(path, wait=False)) for name, path in paths.items()
        }
        opened = opener()
        check_places(list(paths.values()), opened.files)
        for path in paths.values():
            check_free(path, overwrite)
        yield opened, drafts
        opened.check_unchanged()
        for path in paths.values():  # Something may have taken the name in the meantime.
            check_free(path, overwrite)
        for draft in reversed(drafts.values()):
            draft.publish()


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
    """Simulate a low-dose scan of images in HU, and write it as a scan file.

    Args:
        source: Images in any format that `open_images` reads. Their pixels must be square.
        output: The scan file, whose name ends in `.h5`.
        dose: The dose, as a fraction of the full dose. None adds no noise.
        seed: The seed of the noise.
        series: The number or SeriesInstanceUID of a DICOM series, where there are several.
        protocol: The simulated scanner. By default, that of the studies.
        overwrite: Whether to replace an output that exists.
        progress: Whether to draw a progress bar.
    """
    protocol, output = protocol or Protocol(), _named(output, HDF5, "a scan file")
    noise = None if dose is None else protocol.noise(dose)
    record: dict[str, Any] = {"product": "simulated scan", "dose": dose, "seed": seed}
    record |= {"protocol": protocol.model_dump(mode="json"), "simulator": simulator()}

    def opener() -> ImageFiles:
        volume = open_images(source, series)
        volume.require_hu()
        if not volume.has_spacing:
            raise InputError(f"{source}: it does not give its pixel size, which a scan needs")
        return ImageFiles(volume)

    with _input_and_outputs(source, opener, {"scan": output}, overwrite) as (opened, drafts):
        volume, cut = opened.volume, 0
        if not np.isclose(*volume.spacing_mm, rtol=0.01):
            raise InputError(f"{source}: its pixels are not square; resample it to simulate a scan")
        try:
            protocol.geometry(max(volume.shape), volume.pixel_mm)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

        def parts() -> Iterator[Scan]:
            nonlocal cut
            for index in _counted(len(volume), "simulate", progress):
                hu = mark_padding(*volume.originals([index]))
                cut += _cut_off(hu[0])
                clean = noise_free_scan(reference_image(hu), volume.pixel_mm, protocol, [index])
                yield add_noise(clean, noise, seed) if noise else clean

        write_scan(drafts["scan"].scratch, parts(), record)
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
    strength: float = 1.0,
    series: str | None = None,
    geometry: Path | str | None = None,
    centre: float | None = None,
    photons: float | None = None,
    remove_stripes: bool = False,
    volume: bool = False,
    sinogram: Path | str | None = None,
    preview: Path | str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> None:
    """Denoise images, projections or a scan file, as `frequencyct denoise` does.

    If the work on a long input is interrupted, the same call goes on from its finished slices.

    Args:
        source: The input file or folder.
        output: Where to write the images. The name chooses the format.
        method: A name that `frequencyct methods` lists, or `module:Class`.
        settings: Settings of the method, which override those of the budget.
        budget: The effort of a learned method, `quick` or `published`.
        seed: The seed of the method's random numbers.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        strength: The share of the method's change that is applied, from 0 to 1.
        series: The number or SeriesInstanceUID of a DICOM series, where there are several.
        geometry: The geometry file that describes projections.
        centre: The channel of the centre of rotation. It overrides the geometry file's.
        photons: The incident photons per ray, as a hint that the data can overrule.
        remove_stripes: Whether to remove the stripes of projections, which make rings.
        volume: Whether TIFF files hold a reconstructed volume, and not projections.
        sinogram: A scan file to write the denoised sinogram to.
        preview: A PNG file to draw the middle slice in, before and after.
        overwrite: Whether to replace outputs that exist.
        progress: Whether to draw progress bars.
    """
    runner = Runner.named(method, settings, budget, seed, device, strength)
    paths = {"image": Path(output)}
    if sinogram is not None:
        paths["sinogram"] = _named(sinogram, HDF5, "a sinogram file")
        chosen = runner.method(runner.settings)
        if chosen.domain != "sinogram" and not chosen.projects_result:
            raise InputError(f"{sinogram}: {method} works on the image, so it gives no sinogram")
    if preview is not None:
        paths["preview"] = _named(preview, (".png",), "a preview")
    opener = partial(
        open_input,
        source,
        series=series,
        geometry=geometry,
        centre=centre,
        photons=photons,
        device=runner.device,
        volume=volume,
        remove_stripes=remove_stripes,
    )
    with _input_and_outputs(source, opener, paths, overwrite) as (opened, drafts):
        if sinogram is not None and opened.volume and not opened.volume.in_hu:
            raise InputError(f"{source}: it is not in HU, so it has no line integrals to write")
        record = {**runner.record(), "budget": budget, "input": opened.record()}
        provenance = stamp({"product": "image", **record})
        shape, indices = (len(opened), *opened.shape), range(len(opened))
        write = writer(
            paths["image"], Layout(shape, opened.pixel_mm, opened.unit, provenance, opened.volume)
        )
        if record["input"].get("centre_estimated"):
            log.info("rotation centre: channel %g (estimated)", record["input"]["centre"])
        # Every slice is read first, so that a damaged one does not come to light after hours.
        data = opened.digest(_counted(len(opened), "check", progress, delay=1))
        key = {"provenance": provenance, "data": data, "sinograms": "sinogram" in paths}
        with _resumable(drafts["image"], key, len(opened)) as kept:
            runner.run(opened, kept, sinograms="sinogram" in paths, show_progress=progress)
            if any(repairs := Repairs.total(map(kept.repairs, indices))):
                log.warning("repairs: %s", repairs)
            write(drafts["image"].scratch, (kept[index].image for index in indices))
            if "sinogram" in drafts:
                parts = (_denoised_scan(opened, kept[index]) for index in indices)
                write_scan(
                    drafts["sinogram"].scratch, parts, {"product": "denoised sinogram", **record}
                )
            if "preview" in drafts:
                _preview(drafts["preview"].scratch, runner, opened, kept)


@contextmanager
def _resumable(draft: Draft, key: dict[str, Any], slices: int) -> Iterator[Progress]:
    """Keep a long input's finished slices through any failure that a second try could avoid."""
    kept = Progress(draft, key)
    try:
        yield kept
    except BaseException as error:
        if slices < _RESUMABLE_SLICES or isinstance(error, FloatingPointError):
            kept.clear()
        elif done := sum(index in kept for index in range(slices)):
            log.info("%d finished slices are kept in %s for the next try", done, draft.folder)
        raise


def _denoised_scan(source: Source, finished: FinishedSlice) -> Scan:
    assert finished.sinogram is not None
    return Scan(
        finished.sinogram[None],
        source.geometry,
        noise=None,
        origin=source.origin,
        mu_water=source.mu_water,
        numbers=(finished.number,),
    )


def _preview(path: Path, runner: Runner, source: Source, kept: Progress) -> None:
    from frequencyct.io.preview import write_preview

    index = len(source) // 2
    scan = source.scan([index])
    before = source.output(unchanged(scan, runner.device))
    title = f"{runner.method.label}, slice {index + 1} of {len(source)}"
    write_preview(path, before, kept[index].image, source.unit, title)
