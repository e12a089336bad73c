"""The extra scans that the `tasks` and `robustness` targets need, and the images they read."""

from typing import Any

from frequencyct.scan import InputError, derive_seed
from frequencyct.study.config import Probe
from frequencyct.study.plan import CONDITION, Comparison, Plan
from frequencyct.study.report.task_tables import FLAWS, TOLD

CYLINDER = "_cylinder"
"""The name that the water phantom has in paths, in place of a case's. No case can have it."""
_LAYOUTS = ("lesions0", "lesions1")
_USUAL_CASES = 3


def _named(condition: str, draw: int = 0) -> str:
    return f"draw{draw}{CONDITION}{condition}"


class Probes:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.tasks, self.robustness = plan, plan.study.tasks, plan.study.robustness
        self.plain = plan.main_acquisition(plan.main)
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
        usual = [name for name in ("frequencyct", "dual-domain") if name in self.plan.study.methods]
        names = dict.fromkeys(["fbp", *(probe.methods or usual)])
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
        plan, condition = self.plan, acquisition.partition(CONDITION)[2]
        if not plan.simulated(plan.main):
            raise InputError(f"the first data set, {plan.main}, must be a simulated one")
        lesion = None
        if condition in _LAYOUTS:
            lesion = self.tasks.lesion.model_dump() | {"layout": _LAYOUTS.index(condition)}
        name = self.plain if condition in FLAWS else acquisition
        seed = derive_seed(plan.study.seed, plan.main, case, name)
        return dict(condition=condition, lesion=lesion, noise=plan.noise(self.plain), seed=seed)

    def _image(self, case: str, acquisition: str, name: str) -> str:
        return str(self.plan.image(self.plan.main, case, acquisition, name))

    def _reference(self, case: str) -> str:
        return str(self.plan.case_file(self.plan.main, case, "reference.h5"))

    def task_files(self, name: str) -> dict[str, Any]:
        """Return the paths that `tasks.measure_tasks` reads for one method.

        `lesions` has an entry per case: its `reference`, the method's `images` and the
        `fbp_images`, both indexed by lesion layout and then by noise draw. `cylinder` holds the
        water phantom's `reference` and its `images`, one per noise draw. `patients` holds the
        `reference` and the ordinary `image` of every test case that the method runs on.
        """

        def layouts(case: str, method: str) -> list[list[str]]:
            draws = range(self.tasks.draws)
            return [[self._image(case, _named(k, n), method) for n in draws] for k in _LAYOUTS]

        repeats = [_named("plain", draw) for draw in range(self.tasks.phantom_draws)]
        ran = self.plan.comparisons[Comparison(self.plan.main, self.plain, name)]
        return {
            "lesions": [
                {
                    "reference": self._reference(case),
                    "images": layouts(case, name),
                    "fbp_images": layouts(case, "fbp"),
                }
                for case in self.cases(self.tasks)
            ],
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
