"""The pictures of a result: some of its slices, and two cuts across all of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frequencyct.bars import bar
from frequencyct.physics.geometry import Array
from frequencyct.pipeline.sources.base import Source, spread_out

_MOST_SLICES, _SLICE_PIXELS, _MOST_CUT, _WIDEST = 12, 2**22, 512, 2048
_ANATOMY = ("Sagittal", "Coronal", "Axial")
_DOWN_AND_ACROSS = ((2, 1), (2, 0), (1, 0))
"""For each of those planes, the patient's axes that run against a picture's rows and columns."""


class Picture(NamedTuple):
    caption: str
    images: Array
    """The plane before and after, as (2, row, column)."""


class Plane(NamedTuple):
    name: str
    aspect: float
    """The width of its pictures over their height."""
    pictures: list[Picture]


def planes(
    source: Source, indices: Sequence[int], after: Callable[[int], Array], worst: Sequence[int]
) -> list[Plane]:
    """Choose slices that are spread over the input, with the `worst` ones, and cut across them.

    The cuts go through the middle of the first phase. A patient is turned as radiologists do.
    """
    (rows, columns), volume, pitch = source.shape, source.volume, source.pixel_mm
    count = int(np.clip(_SLICE_PIXELS // (rows * columns), 1, _MOST_SLICES))
    shown = {*(indices[place] for place in spread_out(len(indices), count)), *worst}
    phase = [index for index in indices if index < source.slices_a_phase]
    cut = {phase[place] for place in spread_out(len(phase), _MOST_CUT)}
    slices, across_rows, across_columns = [], [], []
    for index in bar(sorted(shown | cut), "report", "slice", delay=2):
        both = np.stack([source.plain(index), after(index)])
        if index in shown:
            step = -(-max(rows, columns) // _WIDEST)
            slices.append(Picture(f"Slice {index}", both[:, ::step, ::step]))
        if index in cut:
            across_rows.append(both[:, rows // 2].copy())
            across_columns.append(both[:, :, columns // 2].copy())
    steps = volume.steps_mm() if volume else -pitch * np.eye(3)[::-1]
    lengths = np.linalg.norm(steps, axis=1)
    if not lengths[0]:
        steps[0] = np.cross(steps[1], steps[2]) / pitch
    extents = steps * np.c_[[len(phase), rows, columns]]
    found = [("Slices", extents[[1, 2]], slices)]
    if len(phase) > 1:
        found += [
            (
                "Cut along a row",
                extents[[0, 2]],
                [Picture(f"Row {rows // 2}", np.stack(across_rows, 1))],
            ),
            (
                "Cut along a column",
                extents[[0, 1]],
                [Picture(f"Column {columns // 2}", np.stack(across_columns, 1))],
            ),
        ]
    return [_turned(*plane, bool(volume and volume.placed and volume.in_hu)) for plane in found]


def _turned(name: str, sides: NDArray[np.float64], pictures: list[Picture], patient: bool) -> Plane:
    """`sides` holds the vectors in the patient from a picture's top down, and from its left."""
    if patient:
        normal = int(np.abs(np.cross(*sides)).argmax())
        name, (down, across) = _ANATOMY[normal], _DOWN_AND_ACROSS[normal]
        directions = np.abs(sides) / np.linalg.norm(sides, axis=1, keepdims=True)
        if directions[1, down] > directions[0, down]:
            sides, pictures = sides[::-1], [p._replace(images=p.images.mT) for p in pictures]
        flips = tuple(np.flatnonzero([False, sides[0, down] > 0, sides[1, across] > 0]).tolist())
        pictures = [p._replace(images=np.flip(p.images, flips)) for p in pictures]
    height, width = np.linalg.norm(sides, axis=1)
    return Plane(name, float(np.clip(width / height, 0.1, 30)), pictures)
