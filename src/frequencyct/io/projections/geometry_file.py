"""The small YAML file that says how an array of projections was measured."""

import os
import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    ValidationError,
    field_validator,
)

from frequencyct.io.limits import MAX_CHANNELS, MAX_TEXT_BYTES, MAX_VIEWS, check_size
from frequencyct.io.paths import exists
from frequencyct.io.unread import UNSUPPORTED
from frequencyct.scan import InputError

_ARRAYS = (".tif", ".tiff", ".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".nxs")
_CURVED = ("curved", "cylindrical", "equiangular")


def _word(text: object) -> object:
    return "_".join(text.lower().replace("-", " ").split()) if isinstance(text, str) else text


Word = BeforeValidator(_word)
Axis = Annotated[Literal["view", "channel", "row", "slice"], Word]


class Files(BaseModel):
    """The files that a key names. A name may be a pattern, in which * and ? stand for any text."""

    model_config = ConfigDict(frozen=True)

    names: tuple[str, ...]
    home: Path
    """The folder of the geometry file."""

    def find(self, data: Path) -> list[Path]:
        """Look for a plain name beside the geometry file first, and for a pattern with the data."""
        folders, found = (self.home, data if data.is_dir() else data.parent), []
        for name in self.names:
            places = folders[::-1] if _is_pattern(name) else folders
            matches = next(filter(None, (_matches(folder, name) for folder in places)), None)
            if not matches:
                raise InputError(f"{self.home / name}: no such file, there or beside the data")
            found += matches
        return list(dict.fromkeys(found))


def _is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def _matches(folder: Path, name: str) -> list[Path]:
    path = folder / Path(os.path.expanduser(name))  # noqa: PTH111
    if exists(path):
        return [path]
    pattern = path.name.lower().replace("[", "[[]")
    entries = path.parent.iterdir() if path.parent.is_dir() and _is_pattern(path.name) else ()
    arrays = (e for e in entries if e.suffix.lower() in _ARRAYS and e.name[0] != ".")
    return sorted(file for file in arrays if fnmatchcase(file.name.lower(), pattern))


Level = Annotated[float | Files, Field(union_mode="left_to_right")]


class Setup(BaseModel):
    """The description of a measurement. A geometry file's keys override the data file's own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    beam: Annotated[Literal["parallel", "fan"], Word] | None = None
    detector: Annotated[Literal["flat", "arc"], Word] = "flat"
    values: Annotated[Literal["counts", "line_integrals"], Word] | None = None
    variable: str | None = None
    axes: tuple[Axis, ...] | None = None
    views: int | None = Field(default=None, ge=8, le=MAX_VIEWS)
    first_angle_deg: float = 0.0
    last_angle_deg: float | None = None
    angle_step_deg: float | None = None
    angles_deg: tuple[float, ...] | None = None
    channel_mm: PositiveFloat | None = None
    source_axis_mm: PositiveFloat | None = None
    source_detector_mm: PositiveFloat | None = None
    centre: float | None = None
    projections: Files | None = None
    flat: Level | None = None
    dark: Level | None = None
    remove_stripes: bool = False
    photons: float | None = Field(default=None, ge=1, le=1e18)
    mu_water_per_mm: PositiveFloat | None = None
    pixels: int | None = Field(default=None, ge=8, le=MAX_CHANNELS)
    pixel_mm: PositiveFloat | None = None

    @field_validator("beam", "detector", mode="before")
    @classmethod
    def _refuse_by_name(cls, text: object) -> object:
        if any(word in str(text)[:40].lower() for word in ("cone", "heli", "spiral")):
            raise ValueError(UNSUPPORTED)
        return "arc" if _word(text) in _CURVED else text

    @property
    def gives_angles(self) -> bool:
        return any(
            way is not None for way in (self.last_angle_deg, self.angle_step_deg, self.angles_deg)
        )

    def over(self, base: "Setup") -> "Setup":
        """Return a copy of `base` in which the keys that are set here take precedence."""
        mine = {key: getattr(self, key) for key in self.model_fields_set}
        if mine.keys() & {"last_angle_deg", "angle_step_deg"}:
            mine.setdefault("angles_deg", None)
        return base.model_copy(update=mine)

    def angles(self, views: int) -> NDArray[np.float64]:
        """Return the angle of each view in degrees, for data with this many views."""
        ways = [self.last_angle_deg, self.angle_step_deg, self.angles_deg]
        if sum(way is not None for way in ways) != 1:
            raise ValueError(
                "its angles need exactly one of last_angle_deg, angle_step_deg and angles_deg in "
                "the geometry file (--geometry)"
            )
        # The number of views is required because a mismatch reveals a transposed array.
        counts = {self.views, self.angles_deg and len(self.angles_deg)} - {None}
        if not counts:
            raise ValueError("the geometry file must give the number of `views`")
        if counts != {views}:
            raise ValueError(
                f"it has {views} views but {next(iter(counts - {views}))} angles; check `views` "
                "and `axes` in the geometry file"
            )
        if self.angles_deg is not None:
            if self.first_angle_deg:
                raise ValueError("first_angle_deg needs last_angle_deg or angle_step_deg")
            return np.array(self.angles_deg)
        if self.last_angle_deg is not None:
            return np.linspace(self.first_angle_deg, self.last_angle_deg, views)
        return self.first_angle_deg + np.arange(views) * (self.angle_step_deg or 0.0)


def make_setup(name: object, keys: dict[str, Any]) -> Setup:
    try:
        return Setup.model_validate(keys)
    except ValidationError as error:
        problems = [
            f"unknown key {problem['loc'][0]!r} (the keys are {', '.join(Setup.model_fields)})"
            if problem["type"] == "extra_forbidden"
            else f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()[:3]
        ]
        raise InputError(f"{name}: {'; '.join(problems)}") from None


def read_setup(path: Path) -> Setup:
    """Read and validate a geometry file.

    Every value is read as text, so that YAML never takes 010 for eight or `no` for false.
    """
    try:
        check_size(path, "bytes", path.stat().st_size, MAX_TEXT_BYTES)
        root = yaml.compose(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError) as error:
        # The library's own message quotes the line, which may name a patient's file.
        mark = getattr(error, "problem_mark", None)
        where = f", at line {mark.line + 1}" if mark else ""
        hint = "; put a pattern that starts with * in quotes" if "alias" in str(error) else ""
        raise InputError(f"{path}: not valid YAML in UTF-8{where}{hint}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: a geometry file holds lines of `key: value`")
    names = [str(_word(_text(path, key))).replace("center", "centre") for key, _ in root.value]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{path}: {name!r} is given {count} times")
    keys: dict[str, Any] = {}
    for name, (_, node) in zip(names, root.value, strict=True):
        listed = isinstance(node, yaml.SequenceNode)
        items = [_text(path, item) for item in (node.value if listed else [node])]
        if name == "projections" or (name in ("flat", "dark") and (listed or _is_name(items[0]))):
            keys[name] = Files(names=tuple(items), home=path.parent)
        elif name == "axes" and not listed:
            keys[name] = items[0].strip("()").replace(",", " ").split()
        else:
            keys[name] = items if listed else items[0]
        if not items:
            raise InputError(f"{path}: the list of {name!r} is empty")
    return make_setup(path, keys)


def _is_name(text: str) -> bool:
    """Tell a file's name from a number, even a mistyped one such as 1,5."""
    return not re.fullmatch(r"[-+−]?[\d.,_ ]+(e[-+]?\d+)?|nan|-?inf|~", text.lower())


def _text(path: Path, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise InputError(f"{path}: line {node.start_mark.line + 1} needs a number or a word")
    return str(node.value).strip()
