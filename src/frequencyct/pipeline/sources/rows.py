"""Choosing the few detector rows from which a measured scan's geometry is worked out."""

import numpy as np

from frequencyct.io.projections.frames import Frames, Projections
from frequencyct.physics.geometry import Array
from frequencyct.physics.preprocess.extent import prominence
from frequencyct.pipeline.sources.base import spread_out

ROWS = 3
_FRAMES = 9
_DIM = 0.1  # A row with less than this share of the brightest one's beam is not asked.
_BLOCK_PIXELS = 2**16


def telling_rows(projections: Projections) -> list[int]:
    """Choose up to `ROWS` rows that show the object well, and then the one in which it is widest.

    A few whole frames are read, so that a sample in a handful of rows is not missed.
    """
    _, rows, channels = projections.data.shape
    if rows == 1:
        return [0]
    step, (scores, edges, beams) = max(_BLOCK_PIXELS // channels, 1), np.empty((3, rows))
    data, fields = projections.data.few(_FRAMES), (projections.flat, projections.dark)
    few = [field.few(_FRAMES) if field else None for field in fields]
    for block in (slice(first, first + step) for first in range(0, rows, step)):
        values = _rows(data, range(rows)[block])
        flats, darks = (_rows(field, range(rows)[block]) if field else None for field in few)
        views, beams[block] = _rough_line_integrals(
            values, flats, darks, projections.setup.values == "counts"
        )
        ends = np.maximum(views[..., :3].mean(2), views[..., -3:].mean(2))
        scores[block], edges[block] = prominence(views), np.quantile(ends, 0.75, 0)
    scores[beams < _DIM * beams.max()] = -np.inf
    if scores.max() <= 0:  # The object may be too faint to show in single frames.
        return np.argsort(-scores)[:ROWS].tolist()
    good = np.flatnonzero(scores >= scores.max() / 2)
    widest = np.where(scores > 0, edges, -np.inf).argmax()
    chosen = scores.argmax(), *good[spread_out(len(good), ROWS - 1)], widest
    return list(dict.fromkeys(map(int, chosen)))


def _rows(frames: Frames, rows: range) -> Array:
    return np.nan_to_num(np.stack([frames.row(row) for row in rows], 1), posinf=0, neginf=0)


def _rough_line_integrals(
    values: Array, flats: Array | None, darks: Array | None, counts: bool
) -> tuple[Array, Array]:
    """Return a few frames' line integrals (view, row, channel), and each row's beam."""
    beam = np.ones(values.shape[1:], np.float32)
    if counts:
        dark = 0 if darks is None else np.quantile(darks, 0.25, 0)
        brightest = np.quantile(values, 0.95, (0, 2))[:, None]
        flat = brightest if flats is None else np.quantile(flats, 0.75, 0)
        beam *= flat - dark
        values = -np.log(np.clip((values - dark) / beam.astype(float).clip(1e-30), 1e-3, 10))
    # The median of three channels takes out zingers and dead pixels.
    return np.median([values[..., :-2], values[..., 1:-1], values[..., 2:]], 0), beam.mean(1)
