"""Measured projections as a source of slices."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.projections.arrays import open_field
from frequencyct.io.projections.frames import Frames, Projections
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.in_rays import noise_of_slices
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.preprocess.centre import find_centre
from frequencyct.physics.preprocess.coverage import check_coverage, usable_views
from frequencyct.physics.preprocess.detector import (
    beam_profile,
    check_line_integrals,
    line_integrals,
)
from frequencyct.physics.preprocess.zingers import mend_zingers
from frequencyct.pipeline.sources.base import FileSource, LoadedSlice, spread_out
from frequencyct.scan import InputError, Scan

_CENTRE_ROWS = 5
_USUAL_PHOTONS = 1e6  # Without a stated count, only the shape of the flat field matters.


def scan_from_line_integrals(
    sinograms: Array,
    geometry: Geometry,
    mu_water: float | None = None,
    numbers: Sequence[int] = (),
    hint: NoiseModel | None = None,
) -> Scan:
    """Make a scan of measured values of -ln(counts / flat), as (slice, view, channel).

    Each slice's noise is measured in that slice, starting from the `hint`. Without `mu_water`, the
    images are not in HU.
    """
    sinograms = np.stack([mend_zingers(sinogram) for sinogram in sinograms])
    noise = noise_of_slices(sinograms, hint)
    return Scan(sinograms, geometry, noise, "measured", mu_water, numbers=tuple(numbers))


class MeasuredFiles(FileSource):
    """Each detector row is a slice. All share one geometry; each has its own noise estimate."""

    origin = "measured"

    def __init__(self, projections: Projections, geometry_file: Path | None = None) -> None:
        self._data, self._setup = data, setup = projections.data, projections.setup
        read = (data.path, geometry_file, setup.flat, setup.dark)
        super().__init__(file for file in read if isinstance(file, Path))
        with self._blaming_the_file():
            self._flat = self._field("flat", setup.flat, projections.flat)
            self._dark = self._field("dark", setup.dark, projections.dark)
            if data.shape[0] < 8 or data.shape[2] < 8:
                raise ValueError(f"{data.shape[0]} views of {data.shape[2]} channels are too few")
            angles = setup.angles(data.shape[0])
            self._views = usable_views(angles, setup.beam or "")
            centred = self._centred_geometry(tuple(angles[self._views].tolist()))
            check_coverage(centred)
            centre = self._estimate_centre(centred) if setup.centre is None else setup.centre
            self.geometry = replace(centred, axis_offset=centre - centred.axis_channel)
            check_coverage(self.geometry)
        self.mu_water = setup.mu_water_per_mm

    @property
    def unit(self) -> str:
        return super().unit if self._setup.channel_mm else "1/pixel"

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            named = str(error).startswith(tuple(map(str, self.files)))
            named &= isinstance(error, InputError)
            raise InputError(str(error) if named else f"{self._data.path}: {error}") from None

    def _field(self, name: str, given: float | Path | None, own: Frames | None) -> Frames | None:
        _, rows, channels = self._data.shape
        if given is not None and self._setup.values != "counts":
            raise ValueError(f"a {name} corrects counts, but its values are line integrals")
        if isinstance(given, float):
            level = np.full((1, 1, channels), given)
            return Frames(self._data.path, (1, rows, channels), lambda _: level)
        frames = own if given is None else open_field(given, self._data, self._setup.axes)
        if frames and frames.shape[1:] != (rows, channels):
            raise ValueError(
                f"its detector has {rows} × {channels} pixels, but its {name} has "
                f"{frames.shape[1]} × {frames.shape[2]}"
            )
        return frames

    def _centred_geometry(self, angles: tuple[float, ...]) -> Geometry:
        setup, channels = self._setup, self._data.shape[2]
        distances = setup.source_axis_mm or 0.0, setup.source_detector_mm or 0.0
        if setup.beam == "fan" and not (setup.channel_mm and all(distances)):
            raise ValueError("a fan beam needs channel_mm, source_axis_mm and source_detector_mm")
        if setup.beam != "fan" and any(distances):
            raise ValueError("a parallel beam has no source_axis_mm or source_detector_mm")
        if (setup.mu_water_per_mm or setup.pixel_mm) and not setup.channel_mm:
            raise ValueError("mu_water_per_mm and pixel_mm need channel_mm as well")
        pitch = setup.channel_mm or 1.0
        at_axis = pitch * distances[0] / distances[1] if setup.beam == "fan" else pitch
        pixel_mm = setup.pixel_mm or at_axis
        pixels = setup.pixels or round(channels * at_axis / pixel_mm)
        if pixels > 2 * channels:
            raise ValueError(f"{pixels} pixels a side are over twice its {channels} channels")
        beam = setup.beam or "parallel"
        return Geometry(beam, angles, channels, pitch, pixels, pixel_mm, *distances)

    def _estimate_centre(self, geometry: Geometry) -> float:
        """Look at a few rows, and use the one that shows most of the object."""
        sinograms = map(self._sinogram, spread_out(len(self), _CENTRE_ROWS))
        return find_centre(max(sinograms, key=lambda sinogram: sinogram.mean()), geometry)

    def _sinogram(self, row: int) -> Array:
        values = self._data.row(row)[self._views]
        if self._setup.values == "counts":
            fields = (self._flat, self._dark)
            values = line_integrals(values, *(f.row(row).mean(0) if f else None for f in fields))
        check_line_integrals(values)
        return values

    def _hint(self, row: int) -> NoiseModel | None:
        """Return what the flat field and the stated photon count say about a row's noise."""
        photons = self._setup.photons
        if self._flat is None or self._setup.values != "counts":
            return NoiseModel(photons, 0.0) if photons else None
        beam = self._flat.row(row).mean(0) - (self._dark.row(row).mean(0) if self._dark else 0)
        profile = beam_profile(beam)
        return NoiseModel(np.maximum((photons or _USUAL_PHOTONS) * profile, 1), 0.0)

    def glance(self, index: int) -> Array:
        with self._blaming_the_file():
            return self._sinogram(index)

    def __len__(self) -> int:
        return self._data.shape[1]

    def _load(self, index: int) -> LoadedSlice:
        with self._blaming_the_file():
            sinogram = self._sinogram(index)
        return partial(
            scan_from_line_integrals,
            sinograms=sinogram[None],
            geometry=self.geometry,
            mu_water=self.mu_water,
            numbers=[index],
            hint=self._hint(index),
        )

    def record(self) -> dict[str, Any]:
        return {
            **super().record(),
            "beam": self.geometry.beam,
            "views": self.geometry.views,
            "centre": self.geometry.axis_channel,
            "centre_estimated": self._setup.centre is None,
            "photons": self._setup.photons or "estimated",
        }
