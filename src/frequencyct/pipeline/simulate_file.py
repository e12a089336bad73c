"""From a user's images to a simulated scan on disk."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.bars import bar, showing
from frequencyct.io.images.formats import open_images
from frequencyct.io.outputs import HDF5
from frequencyct.io.scanfile import write_scan
from frequencyct.physics.embedding import mark_padding
from frequencyct.physics.geometry import Array, inscribed_circle
from frequencyct.pipeline.drafts import input_and_outputs, named
from frequencyct.pipeline.simulate import (
    Protocol,
    add_noise,
    noise_free_scan,
    reference_image,
    simulator,
)
from frequencyct.pipeline.sources.images import ImageFiles
from frequencyct.scan import InputError, Scan

log = logging.getLogger(__name__)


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

    Example:
        >>> import frequencyct
        >>> frequencyct.simulate_file("phantom.nii", "low.h5", dose=0.05, progress=False)
        >>> len(frequencyct.read_scan("low.h5"))
        2
    """
    protocol, output = protocol or Protocol(), named(output, HDF5, "a scan file")
    noise = None if dose is None else protocol.noise(dose)
    record: dict[str, Any] = {"product": "simulated scan", "dose": dose, "seed": seed}
    record |= {"protocol": protocol.model_dump(mode="json"), "simulator": simulator()}

    def opener() -> ImageFiles:
        volume = open_images(source, series)
        volume.require_hu()
        if not volume.has_spacing:
            raise InputError(f"{source}: it does not give its pixel size, which a scan needs")
        return ImageFiles(volume)

    with (
        showing(progress),
        input_and_outputs([Path(source)], opener, {"scan": output}, overwrite) as (opened, drafts),
    ):
        volume, cut = opened.volume, 0
        if not np.isclose(*volume.spacing_mm, rtol=0.01):
            raise InputError(f"{source}: its pixels are not square; resample it to simulate a scan")
        try:
            protocol.geometry(max(volume.shape), volume.pixel_mm)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

        def parts() -> Iterator[Scan]:
            nonlocal cut
            for index in bar(range(len(volume)), "simulate", "slice"):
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
