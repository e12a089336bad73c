"""What a study needs to know of a data set."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from frequencyct.physics.geometry import Array
from frequencyct.pipeline.simulate import Protocol, noise_free_scan, reference_image
from frequencyct.scan import Scan

NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}"
"""What may become part of a path: names of studies, data sets, cases and variants."""

Split = Literal["train", "tune", "test"]
NoiseOrigin = Literal["simulated", "supplied", "measured"]


class Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


BaseUrl = Annotated[str, Field(pattern=r"^https?://\S+$"), AfterValidator(lambda u: u.rstrip("/"))]


class Network(Strict):
    """Where downloads come from, and how patient they are."""

    idc_url: BaseUrl = "https://idc-open-data.s3.amazonaws.com"
    zenodo_url: BaseUrl = "https://zenodo.org"
    aapm_url: BaseUrl = "https://aapm.app.box.com"
    connections: int = Field(default=8, ge=1, le=64)
    """Of one download job."""
    retries: int = Field(default=8, ge=0, le=100)
    backoff_s: float = Field(default=1.0, ge=0)
    """The first wait for a busy host. It doubles with each retry, up to two minutes."""
    timeout_s: float = Field(default=60.0, gt=0)


class Site(Strict):
    """The part of a study's config that data sets read."""

    protocol: Protocol = Protocol()
    data_folder: Path | None = None
    """A folder that already holds the files of a `table` data set, instead of downloading them."""
    cache: Path = Field(Path("~/.cache/frequencyct"))
    """Downloads, shared by all studies."""
    network: Network = Network()


@dataclass(frozen=True)
class Case:
    """Some slices of one series of one patient: what one job works on."""

    name: str
    """Unique in its data set, and matching `NAME`."""
    patient: str
    """A public identifier or a pseudonym: it is printed in tables."""
    split: Split = "test"
    neighbours: bool = False
    """Whether the slices adjacent to the scored ones come with them."""
    dose: float | None = None
    """Of a supplied or measured scan, where it is known."""
    spec: dict[str, Any] = field(default_factory=dict, hash=False)
    """Whatever else `prepare` needs, as JSON values. Changing it reruns the case."""


class Prepared(NamedTuple):
    scan: Scan
    """Noise-free where the study simulates the noise, and otherwise the noisy scan itself."""
    reference: Array | None
    """For every slice of the scan, on its grid and in its units (`Scan.in_units`)."""
    scored: tuple[int, ...]
    """Those of `scan.numbers` that are denoised and scored. The rest are their neighbours."""
    field_of_view: tuple[int, int] | None = None
    """Rows and columns of the centred part that is scored, where the grid pads the reference."""
    window_hu: tuple[float, float] | None = None
    """The centre and width of the display window in its DICOM header."""


class Credit(NamedTuple):
    collection: str
    licence: str
    citation: str


class Dataset(Strict, ABC):
    """An entry under `datasets:` in a config. All but `prepare` works offline, and quickly."""

    @abstractmethod
    def cases(self, site: Site) -> list[Case]: ...

    @abstractmethod
    def prepare(self, case: Case, site: Site) -> Prepared: ...

    @abstractmethod
    def credits(self) -> list[Credit]:
        """The licences and citations that the paper prints."""

    def noise_origin(self) -> NoiseOrigin:
        return "simulated"

    def scored_slices(self, case: Case) -> int:
        """At most how many slices of a case are scored, for estimates."""
        return getattr(self, "slices", 1)

    def inputs(self, case: Case, site: Site) -> list[Path]:
        """The files that `prepare` reads: the user's own, or what the download rule makes."""
        return []

    def missing(self, site: Site) -> str | None:
        """Why the study must go on without this data set, if it must."""
        return None


def from_full_dose(
    hu: Array, pixel_mm: float, site: Site, numbers: tuple[int, ...], scored: tuple[int, ...]
) -> Prepared:
    """A case whose noise the study simulates, from images (slice, row, column)."""
    reference = reference_image(hu)
    return Prepared(noise_free_scan(reference, pixel_mm, site.protocol, numbers), reference, scored)
