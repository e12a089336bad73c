"""The extra scans that the `tasks` and `robustness` targets need, and the images they read."""

from typing import Any

from frequencyct.evaluation.lesions import CALCIFICATION_HU, CALCIFICATION_MM
from frequencyct.scan import InputError, derive_seed
from frequencyct.study.config import Probe
from frequencyct.study.plan import CONDITION, Comparison, Plan
from frequencyct.study.report.task_tables import FLAWS, TOLD

CYLINDER = "_cylinder"
"""The name that the water phantom has in paths, in place of a case's. No case can have it."""
_LAYOUTS = ("lesions0", "lesions1")
_CALCIFICATIONS = "calcifications"
_AS_IMAGE = "-image"
"""The ending of a condition whose scan is that of the same name, without its raw data."""
_USUAL_CASES = 3


def _named(condition: str, draw: int = 0) -> str:
    return f"draw{draw}{CONDITION}{condition}"


class Probes:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.tasks, self.robustness = plan, plan.study.tasks, plan.study.robustness
        self.plain = plan.main_acquisition(plan.main)
        closely = plan.study.subject, *["dual-domain"] * plan.study.replicates
        self._usual = [name for name in closely if name in plan.study.methods]
        for key, probe in ("tasks", self.tasks), ("robustness", self.robustness):
            if probe.methods or probe.cases:
                self._check(key, probe)

    def _check(self, key: str, probe: Probe) -> None:
        plan = self.plan
        if not plan.simulated(plan.main):
            raise InputError(f"{key}: the first data set, {plan.main}, must be a simulated one")
        for name in self.methods(probe):
            ran = plan.comparisons.get(Comparison(plan.main, self.plain, name), [])
            if missing := [case for case in self.cases(probe) if case not in ran]:
                raise InputError(
                    f"{key}: {name} runs on no test case {missing[0]!r} of {plan.main}"
                )

    def methods(self, probe: Probe) -> list[str]:
        """Return the methods to evaluate. FBP comes first, as the others are compared with it."""
        names = dict.fromkeys(["fbp", *(probe.methods or self._usual)])
        return [name for name in names if name not in self.plan.skipped]

    def cases(self, probe: Probe) -> list[str]:
        tested = self.plan.split(self.plan.main, "test")
        return list(dict.fromkeys(probe.cases)) or tested[:_USUAL_CASES]

    @property
    def cylinder_slices(self) -> int:
        variants = (self.plan.variants[name] for name in self.methods(self.tasks))
        return 3 if any(variant.method.needs_neighbours for variant in variants) else 1

    def recipe(self, case: str, acquisition: str) -> dict[str, Any]:
        """Return the condition, lesion, noise model and seed with which to simulate a scan.

        A scan with a flaw uses the seed of the ordinary scan, so that telling a method the wrong
        photon count leaves the noise itself unchanged.
        """
        plan, as_image = self.plan, acquisition.endswith(_AS_IMAGE)
        acquisition = acquisition.removesuffix(_AS_IMAGE)
        condition = acquisition.partition(CONDITION)[2]
        if not plan.simulated(plan.main):
            raise InputError(f"the first data set, {plan.main}, must be a simulated one")
        lesion, usual = None, self.tasks.lesion.model_dump()
        if condition in _LAYOUTS:
            lesion = usual | dict(layout=_LAYOUTS.index(condition), disc_mm=None)
        elif condition == _CALCIFICATIONS:
            lesion = usual | dict(layout=0, disc_mm=CALCIFICATION_MM, contrast_hu=CALCIFICATION_HU)
        name = self.plain if condition in FLAWS else acquisition
        seed = derive_seed(plan.study.seed, plan.main, case, name)
        noise = plan.noise(self.plain)
        return dict(condition=condition, lesion=lesion, noise=noise, seed=seed, as_image=as_image)

    def _image(self, case: str, acquisition: str, name: str) -> str:
        return str(self.plan.image(self.plan.main, case, acquisition, name))

    def _reference(self, case: str) -> str:
        return str(self.plan.case_file(self.plan.main, case, "reference.h5"))

    def task_files(self, name: str) -> dict[str, Any]:
        """Return the paths that `tasks.measure_tasks` reads for one method.

        `lesions` has an entry per case: its `reference`, the method's `images` and the
        `fbp_images`, both indexed by lesion layout and then by noise draw, and its image of the
        `calcifications`. `lesions_in_images` is the same for scans without their raw data, and is
        empty except for the subject, and dual-domain in a replication. `cylinder` holds the
        water phantom's `reference` and its `images`, one per noise draw. `patients` holds the
        `reference` and the ordinary `image` of every test case that the method runs on.
        """

        def layouts(case: str, method: str, form: str = "") -> list[list[str]]:
            draws, names = range(self.tasks.draws), [layout + form for layout in _LAYOUTS]
            return [[self._image(case, _named(k, n), method) for n in draws] for k in names]

        def lesions(form: str) -> list[dict[str, Any]]:
            return [
                {
                    "reference": self._reference(case),
                    "images": layouts(case, name, form),
                    "fbp_images": layouts(case, "fbp"),
                    "calcifications": self._image(case, _named(_CALCIFICATIONS + form), name),
                }
                for case in self.cases(self.tasks)
            ]

        repeats = [_named("plain", draw) for draw in range(self.tasks.phantom_draws)]
        ran = self.plan.comparisons[Comparison(self.plan.main, self.plain, name)]
        return {
            "lesions": lesions(""),
            "lesions_in_images": lesions(_AS_IMAGE) if name in self._usual else [],
            "cylinder": {
                "reference": self._reference(CYLINDER),
                "images": [self._image(CYLINDER, r, name) for r in repeats],
            },
            "patients": [
                {"reference": self._reference(case), "image": self._image(case, self.plain, name)}
                for case in ran
            ],
        }

    def robustness_files(self) -> list[dict[str, Any]]:
        """Return the `labels`, `image` and `reference` of each row of robustness.csv.

        A wrong photon count cannot mislead a method that does not use the noise model, so such a
        method's ordinary image is reused for the conditions that change only that count.
        """
        rows = []
        for name in self.methods(self.robustness):
            told = self.plan.variants[name].method.uses_noise_model
            for condition in "plain", *FLAWS:
                same = condition == "plain" or (condition in TOLD and not told)
                for case in self.cases(self.robustness):
                    patient = self.plan.cases[self.plan.main][case].patient
                    labels = dict(variant=name, condition=condition, patient=patient, case=case)
                    image = self._image(case, self.plain if same else _named(condition), name)
                    rows.append(dict(labels=labels, image=image, reference=self._reference(case)))
        return rows


def flattened(files: Any) -> list[str]:
    """Return every path in nested lists and dictionaries, as one flat list."""
    if isinstance(files, str):
        return [files]
    return [
        path
        for part in (files.values() if isinstance(files, dict) else files)
        for path in flattened(part)
    ]
