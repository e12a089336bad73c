"""A study's config. workflow/schemas/config.schema.yaml is generated from these classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    PositiveFloat,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from frequencyct.methods.base import Budget, Domain
from frequencyct.scan import InputError
from frequencyct.study.datasets.base import NAME, Site, Strict
from frequencyct.study.datasets.kinds import AnyDataset

REPLICATED = "frequencyct"

Name = Annotated[str, Field(pattern=f"^{NAME}$")]
Dose = Annotated[float, Field(gt=0, le=1)]
Label = Annotated[str, Field(pattern=r"^\w[^\n\r]{0,59}$")]
"""A name shown in tables.

It starts with a letter or a digit, so that no spreadsheet takes it for a formula.
"""


def read_yaml(path: Path) -> Any:
    """Read a YAML file. Unlike Snakemake's reader, this refuses a key that is given twice."""
    try:
        return YAML(typ="safe", pure=True).load(path.read_bytes())
    except (OSError, YAMLError) as error:
        raise InputError(f"{path}: {error}") from None


def _inline(value: object) -> object:
    return read_yaml(Path(value)) if isinstance(value, str) else value


def _not_zero(contrast: float) -> float:
    if not contrast:
        raise ValueError("a lesion needs some contrast")
    return contrast


class MethodEntry(Strict):
    """One method of the study, which becomes a row of the result tables."""

    method: str | None = None
    """The name of a built-in method, or `module:Class`. The default is the entry's own name."""
    label: Label | None = None
    domain: Domain | None = None
    """For a method with a row on the image and one on the sinogram, which of them this is."""
    weaker: bool = False
    """Whether tuning found this to be the weaker of such a method's two rows.

    It keeps the `quick` budget in a `converged` study, and the other row decides the claim.
    """
    doses: Literal["main", "all"] = "main"
    budget: Budget | None = None
    """The training budget of this method. The default is the study's budget."""
    settings: dict[str, Any] = {}
    """Settings of the method, which override the tuned settings and those of the budget."""
    tune_each_dose: bool = False
    """Whether to tune at every dose, for a filter whose strength does not adapt to the noise."""
    longer: bool = True
    """Whether the method also runs with its steps multiplied by each of `convergence.factors`."""
    datasets: tuple[Name, ...] | None = None
    """The data sets that the method runs on. By default it runs on all of them."""


_Entry = Annotated[
    MethodEntry,
    BeforeValidator(lambda entry: {} if entry is None else entry, MethodEntry | None),
]


class Ablation(Strict):
    """An entry of `methods`, run again with some of its settings changed."""

    of: Name | None = None
    """The entry that is changed. The default is the study's subject."""
    label: Label
    settings: dict[str, Any]
    sweep: str | None = None
    """The name of the setting being swept, if this ablation is one point of a sweep."""


class External(Strict):
    """Images that other software made from the study's scan files."""

    folder: Path
    """The folder of images, which is laid out like the study's `scans/`.

    Each file holds `/image`, in the same units as the reference.
    """
    label: Label | None = None
    doses: Literal["main", "all"] = "main"


class Hypothesis(Strict):
    """A related system's claim that one variant has a higher PSNR than another."""

    system: Label
    claim: Annotated[str, Field(pattern=r"^\w[^\n\r]{0,199}$")]
    first: Name
    second: Name
    patients: tuple[str, ...] = ()
    """The patients to test the claim on. The default is all test patients of the main data set."""
    score: Literal["psnr", "psnr_soft"] = "psnr"
    """The column of metrics.csv that is compared. `psnr_soft` is on the soft-tissue window."""
    comparable: bool = False
    """Whether the claim is only that `first` is not worse than `second`."""
    reduced: Label | None = None
    """How our set-up falls short of the authors'. A claim that fails here is then not refuted."""


class Experiments(Strict):
    cameraman_photons: tuple[PositiveFloat, ...] = ()
    """The mean photon counts per pixel at which to compare PARM with Noise2Void on a photograph."""
    cameraman_draws: int = Field(default=3, ge=1, le=100)
    spectra: bool = False
    """Whether to compare the spectra of SCoRe's samples and raw diffusion samples.

    This needs `score` under `methods`.
    """


class Probe(Strict):
    """An extra evaluation, which simulates more scans of a few cases for a few methods."""

    methods: tuple[Name, ...] = ()
    """The entries of `methods` to evaluate besides `fbp`.

    If any are listed, the results become part of the paper.
    """
    cases: tuple[Name, ...] = ()
    """The test cases of the main data set to use. The default is the first three."""


class Lesion(Strict):
    diameter_mm: float = Field(default=5.0, ge=1, le=40)
    contrast_hu: Annotated[float, Field(ge=-1000, le=1000), AfterValidator(_not_zero)] = -15.0


class Tasks(Probe):
    """The evaluation of lesion detectability, noise spectra, resolution and HU accuracy."""

    lesion: Lesion = Lesion()
    draws: int = Field(default=3, ge=2, le=100)
    """The number of noise draws per case, for each of the two layouts of lesions."""
    phantom_draws: int = Field(default=6, ge=2, le=100)
    phantom_pixels: int = Field(default=512, ge=64, le=2048)


class Convergence(Strict):
    factors: tuple[Annotated[int, Field(ge=2)], ...] = ()
    """Every learned method is also run on one slice, with its steps multiplied by each factor."""
    zero_step: bool = False
    """Whether every learned method is also run untrained."""


class Tuning(Strict):
    file: Path | None = Path("config/tuned.yaml")
    """The file of settings that tuning chose. Null leaves every method at its defaults."""
    cases: tuple[Name, ...] = ()
    """The cases to tune on. The default is the first two of the main data set's `tune` split."""
    trials: int | None = Field(default=None, ge=1)
    """The most trials for one row. By default, all that its method lists are run."""
    ladder: Path | None = Path("config/ladder.yaml")
    """The file of scores that the `converge` target wrote, which a `converged` study reports."""


class Region(Strict):
    """A square in an image, in fractions of its side, measured from the top left."""

    row: float = Field(ge=0, le=1)
    column: float = Field(ge=0, le=1)
    size: float = Field(default=0.05, gt=0, le=1)


class Regions(Strict):
    """The regions in which SNR, CNR and the noise power spectrum are measured."""

    signal: Region
    background: Region


class Figure(Strict):
    """How the figure that compares the methods on one slice is drawn."""

    window: tuple[FiniteFloat, FiniteFloat] | None = None
    """The lowest and the highest value that is shown. In HU, the default is [-160, 240]."""
    error: PositiveFloat | None = None
    """The error at either end of the error maps' scale. The default is a quarter of the window."""
    zoom: Region | None = None
    """The square that is enlarged. By default, one with much soft-tissue detail is found."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.window and self.window[0] >= self.window[1]:
            raise ValueError("the window is [lowest, highest], and not a level and a width")
        return self


class Resources(Strict):
    threads: int = Field(default=1, ge=1)
    """The number of threads per fitting job.

    Many one-thread jobs finish sooner than a few jobs with many threads.
    """
    jobs_per_gpu: int = Field(default=1, ge=1)
    train_minutes: int = Field(default=10, ge=1)
    """The run time that a training job first requests from a scheduler.

    Each retry doubles it. The same holds for `train_mem_mb`, `denoise_minutes` and
    `denoise_mem_mb`.
    """
    train_mem_mb: int = Field(default=1500, ge=1)
    denoise_minutes: int = Field(default=10, ge=1)
    denoise_mem_mb: int = Field(default=1500, ge=1)
    longest_minutes: int = Field(default=1440, ge=1)
    """The longest allocation to ask a scheduler for, whatever the retries and grouping."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """The device for jobs that fit a network. `auto` uses this machine's GPUs if it has any."""


class Study(Site):
    """A frequencyct study."""

    study: Name
    """The study's name. Its results go to `results/STUDY`."""
    results: Path = Path("results")
    frozen_at: Annotated[str, Field(pattern="^[0-9a-f]{7,40}$")] | None = None
    """For a confirmatory study, the commit that fixed its rule, settings and methods."""
    deviations: tuple[str, ...] = ()
    """What was changed or run again after that commit, and why. The paper prints these."""
    seed: int = 0
    budget: Budget = "quick"
    most_steps: int | None = Field(default=None, ge=1)
    """A limit on the `steps` of every fit, whatever its budget."""
    doses: tuple[Dose, ...] = (0.25, 0.1, 0.05, 0.025)
    main_dose: Dose = 0.1
    draws: int = Field(default=1, ge=1, le=1000)
    """The number of independent noise draws of every simulated scan."""
    datasets: dict[Name, AnyDataset] = Field(min_length=1)
    """The data sets, by name. The first is the main one, for tuning, ablations and verdicts."""
    methods: dict[Name, _Entry]
    only: tuple[Name, ...] | None = None
    """The entries of `methods` to run, besides `fbp` and the subject. The default is all."""
    subject: Name = REPLICATED
    """The entry of `methods` or `external` that is tested against each of the others.

    With any but `frequencyct`, the study ends in a plain comparison report, and not in the paper.
    """
    ablations: Annotated[
        dict[Name, Ablation],
        BeforeValidator(_inline, json_schema_input_type=dict[Name, Ablation] | str),
    ] = {}
    """The ablations, by name, or the path of a YAML file that holds them."""
    external: dict[Name, External] = {}
    hypotheses: tuple[Hypothesis, ...] = ()
    experiments: Experiments = Experiments()
    tasks: Tasks = Tasks()
    robustness: Probe = Probe()
    convergence: Convergence = Convergence()
    tuning: Tuning = Tuning()
    regions: dict[str, Regions | None] = {}
    """The regions to measure noise in, keyed by `DATASET` or `DATASET/CASE`.

    Where none are given, two flat squares are found in the image automatically.
    """
    figure: Figure = Figure()
    keep_scans: bool = True
    """Whether the noisy sinograms stay on disk once every method has used them."""
    resources: Resources = Resources()
    tolerance_db: PositiveFloat = 0.3
    """The largest difference in PSNR from the committed results that `compare` accepts."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.main_dose not in self.doses or len(set(self.doses)) < len(self.doses):
            raise ValueError("doses must all differ, and main_dose must be one of them")
        if self.study in ("reference", "redrawn"):
            raise ValueError(f"study: the name {self.study!r} is kept for the committed results")
        if "fbp" not in self.methods:
            raise ValueError("methods: every study needs fbp")
        if self.subject not in (*self.methods, *self.external):
            raise ValueError(
                f"methods: the study needs {self.subject}, which is its subject; add it, or name "
                "another entry as `subject`"
            )
        if self.subject == "fbp":
            raise ValueError("subject: fbp is what every gain is measured from; choose another")
        for name, ablation in self.ablations.items():
            if (changed := ablation.of or self.subject) not in self.methods:
                raise ValueError(f"ablations.{name}.of: {changed!r} is not under methods")
        for name, entry in self.methods.items():
            if unknown := set(entry.datasets or ()) - set(self.datasets):
                raise ValueError(f"methods.{name}.datasets: there is no {min(unknown)!r}")
            if entry.datasets is not None and name in ("fbp", self.subject):
                raise ValueError(f"methods.{name}.datasets: {name} runs on every data set")
        for key, rows in {
            "only": self.only or (),
            "tasks.methods": self.tasks.methods,
            "robustness.methods": self.robustness.methods,
        }.items():
            if unknown := set(rows) - set(self.methods):
                raise ValueError(f"{key}: {min(unknown)!r} is not under methods")
        if self.experiments.spectra and "score" not in self.methods:
            raise ValueError("experiments.spectra: score is not under methods")
        for key in self.regions:
            if key.partition("/")[0] not in self.datasets:
                raise ValueError(f"regions: {key!r} does not start with one of the datasets")
        return self

    @property
    def replicates(self) -> bool:
        """Whether the study is about FrequencyCT, and so makes its figures and tests its claims."""
        return self.subject == REPLICATED

    @property
    def folder(self) -> Path:
        return self.results.expanduser() / self.study


def load_study(config: Mapping[str, Any]) -> Study:
    """Validate a config and return it as a `Study`."""
    study = validated(Study, config)
    if study.only is None:
        return study
    return _without(study, set(study.methods) - {"fbp", study.subject, *study.only})


def _without(study: Study, rows: set[str]) -> Study:
    """Take these entries of `methods` out of a study, with all that needs them."""

    def runs(variant: str) -> bool:
        return not any(f"{variant}.".startswith(f"{row}.") for row in rows)

    changes: dict[str, Any] = {
        "methods": {k: v for k, v in study.methods.items() if k not in rows},
        "ablations": {k: v for k, v in study.ablations.items() if v.of not in rows},
        "hypotheses": tuple(h for h in study.hypotheses if runs(h.first) and runs(h.second)),
    }
    for key, probe in ("tasks", study.tasks), ("robustness", study.robustness):
        kept = tuple(name for name in probe.methods if name not in rows)
        changes[key] = probe.model_copy(update={"methods": kept})
    if "score" in rows:
        changes["experiments"] = study.experiments.model_copy(update={"spectra": False})
    return study.model_copy(update=changes)


def validated[Config: Strict](kind: type[Config], config: Mapping[str, Any]) -> Config:
    """Return a config as an object of this class. An error names every key that is wrong."""
    try:
        return kind.model_validate(config)
    except ValidationError as error:
        reasons = {"extra_forbidden": "unknown key"}
        problems = [
            f"  {'.'.join(map(str, e['loc'])) or 'config'}: {reasons.get(e['type'], e['msg'])}"
            for e in error.errors()
        ]
        raise InputError("\n".join(["the config is not valid:", *problems])) from None
