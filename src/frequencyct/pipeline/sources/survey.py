"""Working out a measured scan's geometry from its description and a look at its data."""

import operator
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frequencyct.io.projections.frames import Projections
from frequencyct.io.projections.geometry_file import Setup
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.preprocess.centre import check_angles, find_centre, opposite_rays_disagree
from frequencyct.physics.preprocess.coverage import (
    check_coverage,
    check_span,
    gap_caution,
    usable_views,
)
from frequencyct.physics.preprocess.detector import (
    NO_BEAM,
    Row,
    row_of_counts,
    row_of_line_integrals,
)
from frequencyct.physics.preprocess.extent import holds_object, overhang
from frequencyct.physics.preprocess.stripes import has_stripes
from frequencyct.physics.preprocess.zingers import mend_zingers
from frequencyct.physics.projection.redundancy import goes_round, has_offset_axis
from frequencyct.physics.resources import in_threads
from frequencyct.pipeline.sources.rows import ROWS, telling_rows


class Survey(NamedTuple):
    geometry: Geometry
    views: NDArray[np.intp]
    """The frames that are used, in order of angle."""
    spoilt: int
    """The number of blank or blocked frames that are left out."""
    cautions: list[str]
    """What a user should know before trusting the images."""


def read_row(projections: Projections, row: int, views: NDArray[np.intp]) -> Callable[[], Row]:
    """Read one row's frames, and return the work that makes line integrals of them."""
    values = projections.data.row(row)[views]
    if projections.setup.values != "counts":
        return partial(row_of_line_integrals, values)
    fields = projections.flat, projections.dark
    return partial(row_of_counts, values, *(field.row(row) if field else None for field in fields))


def survey(projections: Projections) -> Survey:
    """Decide which views to use, where the axis is, and how far the object reaches."""
    setup, (frames, _, channels) = projections.setup, projections.data.shape
    if frames < 8 or channels < 8:
        raise ValueError(f"{frames} views of {channels} channels are too few")
    angles = setup.angles(frames)
    planned = usable_views(angles, setup.beam or "")
    check_span(_centred_geometry(setup, angles[planned], channels))
    projections.expect(telling := telling_rows(projections))
    rows = in_threads(operator.call, [read_row(projections, row, planned) for row in telling])
    if not (rows := [row for row in rows if not row.repairs.rows]):
        raise ValueError(NO_BEAM)
    if setup.values == "counts" and min(np.median(row.sinogram) for row in rows) < -np.log(2):
        raise ValueError("the counts are far above the flat, so the two do not belong together")
    kept = np.mean([row.spoilt for row in rows], 0) <= 0.5
    sinograms = in_threads(lambda row: mend_zingers(row.sinogram[kept]), rows)
    geometry = _centred_geometry(setup, angles[planned[kept]], channels)
    check_coverage(geometry)
    showing = [sinogram for sinogram in sinograms if holds_object(sinogram)]
    geometry = _about_its_axis(geometry, setup, showing)
    missing = check_coverage(geometry)
    geometry = replace(geometry, overhang=max(overhang(one, geometry) for one in sinograms))
    cautions = [gap_caution(missing)] if missing else []
    if showing and opposite_rays_disagree(showing[0], geometry):
        cautions.append("opposite rays disagree: check the angles and the rotation centre")
    if geometry.overhang:
        cautions.append(
            "the object is wider than the detector (or the flat is too bright), so its extent is "
            "guessed and the images' values are offset"
        )
    if not setup.remove_stripes and any(map(has_stripes, showing)):
        cautions.append(
            "the sinogram seems to have stripes, which make rings: try --remove-stripes"
        )
    return Survey(geometry, planned[kept], int(np.sum(~kept)), cautions)


def _about_its_axis(geometry: Geometry, setup: Setup, showing: list[Array]) -> Geometry:
    """Place the axis. For an offset one, let the default grid grow to the whole field of view."""
    centre = setup.centre
    if showing and (centre is None or 1 <= centre <= geometry.channels - 2):
        check_angles(showing[0], geometry, centre)
    if centre is None:
        if not showing:
            raise ValueError(
                "no row shows an object, so the rotation centre cannot be estimated; if there is "
                "a faint one, give --centre"
            )
        with warnings.catch_warnings(
            action="ignore"
        ):  # check_coverage reports an end of the range.
            centres = in_threads(partial(find_centre, geometry=geometry), showing[:ROWS])
        centre = float(np.median(centres))
    geometry = replace(geometry, axis_offset=centre - geometry.axis_channel)
    check_coverage(geometry)
    if setup.pixels is None and has_offset_axis(geometry) and goes_round(geometry):
        reach = (geometry.channels / 2 + abs(geometry.axis_offset)) * geometry.axis_channel_mm
        return replace(geometry, pixels=2 * round(reach / geometry.pixel_mm))
    return geometry


def _centred_geometry(setup: Setup, angles: NDArray[np.float64], channels: int) -> Geometry:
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
    beam, turn = setup.beam or "parallel", tuple(angles.tolist())
    return Geometry(
        beam, turn, channels, pitch, pixels, pixel_mm, *distances, detector=setup.detector
    )
