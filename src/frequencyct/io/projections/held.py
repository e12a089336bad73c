"""Projections that are already in memory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.projections.arrays import arrange, arrange_field
from frequencyct.io.projections.formats import with_fields
from frequencyct.io.projections.frames import Projections
from frequencyct.io.projections.geometry_file import make_setup
from frequencyct.io.stored import held
from frequencyct.scan import InputError, as_array

_NAME = Path("the sinogram")
_FOR_FILES = ("variable", "projections", "first_angle_deg", "last_angle_deg", "angle_step_deg")
_PHYSICAL = (0.02, 15.0)
"""The greatest line integral of a real scan lies between these."""
_TYPICAL = 2.0


def held_projections(
    sinogram: Any, angles_deg: Any, keys: Mapping[str, Any]
) -> tuple[Projections, float]:
    """Describe an array by the keys of a geometry file. A flat or a dark may be an array too.

    Also return the factor by which the line integrals were multiplied. It is one unless their size
    shows that they are in some other unit, which the model of their noise could not work with.
    """
    array, angles = as_array(sinogram, str(_NAME)), as_array(angles_deg, "angles_deg")
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(
            f"{_NAME} must be (view, channel) or (slice, view, channel), not of shape {array.shape}"
        )
    keys = {key.replace("center", "centre"): x for key, x in keys.items() if x is not None}
    if stray := [key for key in _FOR_FILES if key in keys]:
        raise InputError(f"{_NAME}: the key `{stray[0]}` applies only to files")
    fields = {
        key: as_array(keys.pop(key), key) for key in ("flat", "dark") if np.ndim(keys.get(key, 0))
    }
    usual = dict(beam="parallel", values="line_integrals", angles_deg=angles.tolist())
    setup = make_setup(_NAME, usual | keys)
    if fields and setup.values != "counts":
        raise InputError(f'{_NAME}: a flat or a dark corrects counts, so pass values="counts"')
    axes = setup.axes or ("slice", "view", "channel")[-array.ndim :]
    setup = setup.model_copy(update={"axes": axes})
    factor = 1.0 if setup.values == "counts" else _factor(array)
    data = arrange(_NAME, held(array if factor == 1 else array * np.float32(factor)), axes)
    if data.shape[0] != len(angles):
        raise InputError(
            f"{_NAME}: its shape {array.shape} is taken for ({', '.join(axes)}), which makes "
            f"{data.shape[0]} views for {len(angles)} angles; transpose it, or name its `axes`"
        )
    frames = {key: arrange_field(Path(key), held(x), data, axes) for key, x in fields.items()}
    return with_fields(
        _NAME, Projections(data, setup, frames.get("flat"), frames.get("dark"))
    ), factor


def _factor(array: np.ndarray) -> float:
    some = array.flat[:: 1 + 2 * (array.size // 2**21)]
    if not (some := some[np.isfinite(some)]).size:
        return 1.0
    high = float(np.quantile(some, 0.9999))
    return _TYPICAL / high if high > 0 and not _PHYSICAL[0] <= high <= _PHYSICAL[1] else 1.0
