"""A batch's config, and the rows of its table of inputs."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from frequencyct.methods.base import Budget
from frequencyct.study.config import Resources
from frequencyct.study.datasets import columns
from frequencyct.study.datasets.base import Strict


def _number(thousands: str) -> BeforeValidator:
    """Read a decimal comma as a point, but refuse text that matches `thousands` as ambiguous."""

    def read(number: object) -> str:
        text = str(number).strip().removeprefix("+")
        if isinstance(number, str) and re.fullmatch(thousands, text):
            mark = "comma" if "," in text else "point"
            raise ValueError(
                f"its {mark} could mark decimals or thousands; write it with no mark for "
                "thousands, and with more or fewer than three decimals"
            )
        return text.replace(",", ".")

    return BeforeValidator(read)


Place = Annotated[Path, BeforeValidator(str), AfterValidator(Path.expanduser)]
Count = Annotated[float, _number(r"[1-9]\d{0,2}[.,]\d{3}")]
Channel = Annotated[float, _number(r"[1-9]\d{0,2},\d{3}|[1-9]\.\d{3}")]
"""No detector is wide enough for 511.500 to mean thousands, but 1.024 may."""
Format = Annotated[
    Literal["auto", "dicom", "h5", "nii", "nii.gz", "nrrd", "mha", "tif"],
    BeforeValidator(lambda value: str(value).lower().lstrip(".")),
]


def plain_name(text: str) -> str:
    """Make text safe as a file's name, a wildcard and a spreadsheet's cell."""
    return re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", text)).strip("._-")[:50] or "scan"


def _without_braces(path: Path) -> Path:
    if {"{", "}"} & set(str(path)):
        raise ValueError("Snakemake would take the braces in this path for a wildcard")
    return path


class Reading(Strict):
    """The command's options that say how to read an input, and the format of its result."""

    series: Annotated[columns.SeriesChoice, BeforeValidator(str)] | None = None
    geometry: Place | None = None
    centre: Channel | None = None
    photons: Count | None = None
    volume: bool = False
    remove_stripes: bool = False
    format: Format = "auto"
    """`auto` writes images in the format that they came in, and anything else as HDF5."""


class InputRow(Reading):
    """One input. An option that it leaves empty is the config's."""

    model_config = ConfigDict(hide_input_in_errors=True)

    path: Place
    name: Annotated[str, AfterValidator(plain_name)] | None = None
    notes: str = ""

    def paths(self) -> dict[str, Path]:
        return {"path": self.path} | ({"geometry": self.geometry} if self.geometry else {})


class BatchResources(Resources):
    train_minutes: int = Field(default=30, ge=1)
    train_mem_mb: int = Field(default=4000, ge=1)
    denoise_minutes: int = Field(default=60, ge=1)
    denoise_mem_mb: int = Field(default=4000, ge=1)


class Batch(Reading):
    inputs: Place
    """A folder with one input in each of its entries, or a table with one in each row."""
    results: Annotated[Place, AfterValidator(_without_braces)] = Path("results/batch")
    names: Literal["pseudonyms", "files"] = "pseudonyms"
    """What the inputs that have no `name` are called. Their files' names may be patients'."""
    method: str | None = None
    settings: dict[str, Any] = {}
    budget: Budget = "quick"
    seed: int | None = None
    strength: float = 1.0
    model: Place | None = None
    """A model to apply to every input, in place of a fit to each."""
    slices_per_job: int = Field(default=200, ge=1)
    resources: BatchResources = BatchResources()
