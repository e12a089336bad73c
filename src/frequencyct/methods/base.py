"""The interface that every denoising method implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.scan import InputError, Scan

Domain = Literal["sinogram", "image"]
Budget = Literal["quick", "converged", "published"]
Regime = Literal["slice", "scan", "dataset", "supervised"]
Role = Literal["control", "subject", "baseline", "peer", "related", "extension"]
State = Mapping[str, Any]
"""The result of a fit: named tensors, such as a network's `state_dict()`."""
STEP_CAPS: Mapping[Regime, int] = {"slice": 4, "scan": 4, "dataset": 16, "supervised": 16}
"""The most steps of the `converged` budget, as a multiple of the `quick` ones. A fit that patients
share is made once, and so may be longer than one that is made anew for each."""


class Settings(BaseModel):
    """A method's settings. The defaults are its `quick` budget.

    The docstring under a field is its meaning, which `frequencyct methods NAME` shows.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def meaning(cls, name: str) -> str:
        """Return the docstring of a setting, from this class or the nearest base that has one."""
        fields = (vars(base).get("__pydantic_fields__", {}).get(name) for base in cls.__mro__)
        return next((field.description for field in fields if field and field.description), "")

    def wants_threads(self) -> bool:
        """Return whether torch and BLAS should use every core for these settings, or one thread.

        Small operations gain nothing from more threads, which then spin while they wait. The
        number of threads also changes the rounding, which a fit amplifies.
        """
        return True


class Method[S: Settings](ABC):
    """A denoiser. The first line of a subclass's docstring is its summary."""

    name: ClassVar[str]
    """The name by which the method is chosen and recorded. By default, that of its class."""
    label: ClassVar[str]
    """The method's name in tables and figures. By default, its `name`."""
    citation: ClassVar[str] = ""
    settings_class: ClassVar[type[Settings]] = Settings
    role: ClassVar[Role] = "peer"
    """The method's role in comparisons. `baseline` is reserved for the baselines of the FrequencyCT
    paper, and a `control` is a plain filter."""
    regime: ClassVar[Regime] = "slice"
    """The data that the method is fitted to: each slice (`slice`), all slices of a scan (`scan`),
    other patients' noisy scans (`dataset`) or other patients' `LabelledScan`s (`supervised`)."""
    uses_noise_model: ClassVar[bool] = False
    needs_neighbours: ClassVar[bool] = False
    learns_from_neighbours: ClassVar[bool] = True
    """Whether a fit to a long scan should get runs of adjacent slices. Otherwise it gets single
    slices, which cover more of the scan's variety."""
    projects_result: ClassVar[bool] = False
    """Whether an image-domain method also offers its result's projection as a sinogram."""
    restrains_itself: ClassVar[bool] = False
    """Whether `apply` holds its change to what the noise can account for. If not, the runner does
    so when the method uses a model that was fitted to another input."""
    changes_nothing: ClassVar[bool] = False
    """Whether the result is the plain reconstruction, which then need not be made a second time."""
    published: ClassVar[Mapping[str, Any]] = {}
    """The authors' settings, where they differ from the `quick` budget."""
    published_regime: ClassVar[Regime | None] = None
    """What those settings are fitted to in a study, where that differs from `regime`."""
    converged: ClassVar[int | None] = None
    """The multiple of the `quick` steps beyond which more stop helping, as the workflow's
    `converge` target finds it. Until that is known, the `converged` budget trains up to its cap."""
    steps_growth: ClassVar[float] = 0.0
    """A fit that n slices share takes n to this power times its `steps`."""
    search: ClassVar[Sequence[Mapping[str, Any]]] = ()
    """The trials that tuning chooses from."""

    def __init__(
        self, settings: S, seed: int = 0, device: str = "cpu", checkpoint: Path | None = None
    ) -> None:
        self.settings, self.seed, self.device, self.checkpoint = settings, seed, device, checkpoint

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = cls.__name__
        cls.changes_nothing = vars(cls).get("changes_nothing", False)
        if "label" not in vars(cls):
            cls.label = cls.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.settings!r}, seed={self.seed}, device={self.device!r})"

    @property
    @abstractmethod
    def domain(self) -> Domain:
        """The domain of the data that `apply` returns. A subclass may set a class attribute."""

    def fit(self, scans: Sequence[Scan]) -> State:
        """Learn from noisy scans."""
        return {}

    @abstractmethod
    def apply(self, state: State, scan: Scan) -> Array:
        """Denoise a scan with the state that `fit` returned.

        Return line integrals (slice, view, channel) or attenuation (slice, row, column), according
        to `domain`.
        """

    def prepare(self, scan: Scan) -> Callable[[State], Array]:
        """Do the part of `apply` that needs no GPU, for one slice, and return the rest of it.

        While a GPU is busy, other processes do this for the next slices.
        """
        return partial(_applied, self, scan)

    def slices_at_once(self, geometry: Geometry) -> int:
        """Return the number of slices that `fit_each` should be given at once on a GPU."""
        return 1

    def fit_each(self, slices: Sequence[Scan]) -> list[State]:
        """Fit each one-slice scan independently. Override this to run the fits side by side."""
        return [type(self)(self.settings, self.seed, self.device).fit([scan]) for scan in slices]

    @classmethod
    def unavailable(cls) -> str | None:
        """Return the reason why this method cannot run in this environment, or None if it can."""
        return None

    @classmethod
    def learned(cls) -> bool:
        """Return whether the method trains a network, and so has a budget in `steps`."""
        return "steps" in cls.settings_class.model_fields

    @classmethod
    def configure(
        cls,
        budget: Budget = "quick",
        settings: Mapping[str, Any] | None = None,
        tuned: Mapping[str, Any] | None = None,
    ) -> Settings:
        """Return the default settings, overridden by `tuned`, the budget and `settings` in turn."""
        if budget not in get_args(Budget):
            raise InputError(f"unknown budget {budget!r}: choose quick, converged or published")
        chosen = {**(tuned or {}), **(cls.published if budget == "published" else {})}
        if budget == "converged" and cls.learned():
            quick = chosen.get("steps", cls.settings_class.model_fields["steps"].default)
            chosen["steps"] = quick * (cls.converged or STEP_CAPS[cls.regime])
        try:
            return cls.settings_class(**{**chosen, **(settings or {})})
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            known = ", ".join(cls.settings_class.model_fields) or "none"
            message = f"bad setting for {cls.name}: {'; '.join(problems)} (its settings: {known})"
            raise InputError(message) from None

    def noise_model(self, scan: Scan) -> NoiseModel:
        if scan.noise is None:
            raise InputError(f"{self.name} needs a noise model, and this scan is noise-free")
        return scan.noise


def _applied(method: Method[Any], scan: Scan, state: State) -> Array:
    return method.apply(state, scan)
