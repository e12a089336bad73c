"""Measured projections as a source of slices."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.linked import linked_files
from frequencyct.io.projections.frames import Projections
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.in_rays import noise_of_sinogram
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.on_demand import later
from frequencyct.physics.preprocess.detector import Row
from frequencyct.physics.preprocess.stripes import without_stripes
from frequencyct.physics.preprocess.zingers import mend_zingers
from frequencyct.pipeline.sources.base import FileSource, LoadedSlice, Source
from frequencyct.pipeline.sources.survey import read_row, survey
from frequencyct.scan import InputError, Scan

log = logging.getLogger(__name__)

_USUAL_PHOTONS = 1e6  # Without a stated count, only the shape of the flat field matters.


def measured_scan(
    row: Row,
    geometry: Geometry,
    mu_water: float | None = None,
    number: int = 0,
    photons: float | None = None,
    remove_stripes: bool = False,
) -> Scan:
    """Make a scan of one detector row: mend its zingers, and measure its noise on demand.

    That measurement starts from the row's flat field and any stated photon count. Without
    `mu_water`, the images are not in HU.
    """
    sinogram = mend_zingers(row.sinogram)
    repairs = row.repairs._replace(zingers=int(np.sum(sinogram != row.sinogram)))
    if remove_stripes:
        sinogram = without_stripes(sinogram)
    hint = NoiseModel(photons, 0.0) if photons else None
    if row.beam is not None:
        hint = NoiseModel(np.maximum((photons or _USUAL_PHOTONS) * row.beam, 1), 0.0)
    noise = later(partial(noise_of_sinogram, sinogram, hint))
    return Scan(
        sinogram[None], geometry, noise, "measured", mu_water, numbers=(number,), repairs=(repairs,)
    )


def _scan_of(read: Callable[[], Row], spoilt: int, *options: Any) -> Scan:
    row = read()
    return measured_scan(row._replace(repairs=row.repairs._replace(views=spoilt)), *options)


class Measured(Source):
    """Each detector row is a slice. All share one geometry; each has its own noise estimate."""

    origin = "measured"

    def __init__(self, projections: Projections) -> None:
        self._projections, self._setup = projections, projections.setup
        with self._blaming_the_file():
            self._survey = survey(projections)
        self.geometry, self.mu_water = self._survey.geometry, self._setup.mu_water_per_mm
        self.views = self._survey.views
        """The frames that are used, in the order of the geometry's angles."""
        self.cautions = self._survey.cautions
        for caution in self.cautions:
            log.warning("%s", caution)

    @property
    def unit(self) -> str:
        return super().unit if self._setup.channel_mm else "1/pixel"

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            path = self._projections.data.path
            named = str(error).startswith(tuple(map(str, (path, *self.files))))
            named &= isinstance(error, InputError)
            raise InputError(str(error) if named else f"{path}: {error}") from None

    def _row(self, index: int) -> Callable[[], Row]:
        with self._blaming_the_file():
            row = read_row(self._projections, index, self._survey.views)
            if self._projections.flat is None:  # Only then can the values be of the wrong kind.
                return partial(Row._make, row())
        return row

    def expect(self, indices: Sequence[int]) -> None:
        self._projections.expect([range(len(self))[index] for index in indices])

    def glance(self, index: int) -> Array:
        return self._row(index)().sinogram

    def __len__(self) -> int:
        return self._projections.data.shape[1]

    def load(self, index: int) -> LoadedSlice:
        options = (
            self.geometry,
            self.mu_water,
            index,
            self._setup.photons,
            self._setup.remove_stripes,
        )
        return partial(_scan_of, self._row(index), self._survey.spoilt, *options)

    def record(self) -> dict[str, Any]:
        return {
            **super().record(),
            "beam": self.geometry.beam,
            "detector": self.geometry.detector,
            "views": self.geometry.views,
            "views_left_out": self._survey.spoilt,
            "centre": self.geometry.axis_channel,
            "centre_estimated": self._setup.centre is None,
            "overhang": self.geometry.overhang,
            "stripes_removed": self._setup.remove_stripes,
            "photons": self._setup.photons or "estimated",
        }


class MeasuredFiles(FileSource, Measured):
    def __init__(self, projections: Projections, geometry_file: Path | None = None) -> None:
        files = projections.data.path, geometry_file, *projections.files
        named = list(filter(None, files))
        FileSource.__init__(self, [*named, *(x for file in named for x in linked_files(file))])
        Measured.__init__(self, projections)

    def _load(self, index: int) -> LoadedSlice:
        return Measured.load(self, index)
