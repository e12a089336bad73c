"""Pieces of a study: the scores of one row of its tables, kept in one small file.

A piece can be committed, or carried to another machine. The study then takes that row's scores
from it, and does not run the row again. Its name holds a digest of all that decides those scores,
so a piece that was made with other code, settings or patients is never used.
"""

import json
from pathlib import Path

from frequencyct.pipeline.fingerprint import code_digest
from frequencyct.scan import derive_seed
from frequencyct.study.plan import Comparison, Plan

_STAGES = [f"frequencyct.study.stages.{name}" for name in ("prepare", "acquire", "measure")]


class Pieces:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.folder = plan, plan.folder / "pieces"
        self.rows: dict[str, list[Comparison]] = {}
        """Each row's comparisons, which include those of its ablations."""
        self._files: dict[str, Path] = {}
        for comparison in plan.scored():
            variant = plan.variants.get(comparison.variant)
            self.rows.setdefault(variant.row if variant else comparison.variant, []).append(
                comparison
            )

    def file(self, row: str) -> Path:
        """Return the path of the piece of a row of `methods`."""
        if row not in self._files:
            causes = json.dumps([*map(self._causes, self.rows[row])], sort_keys=True)
            self._files[row] = self.folder / f"{row}.{derive_seed(causes):016x}.csv"
        return self._files[row]

    def scores(self, row: str) -> list[Path]:
        """Return the row's piece if it is there, and otherwise the files that it is made from."""
        if row in self.plan.variants and self.folder.is_dir() and (kept := self.file(row)).exists():
            return [kept]
        return [self.plan.scores(comparison) for comparison in self.rows[row]]

    def _causes(self, comparison: Comparison) -> list[object]:
        plan, (dataset, acquisition, name) = self.plan, comparison
        cases = plan.comparisons[comparison]
        groups = {plan.model_group(dataset, case, name) or case for case in cases}
        read = {*cases, *(case for group in groups for case in plan.group_cases(dataset, group))}
        return [
            code_digest(*_STAGES, type(plan.study.datasets[dataset]).__module__),
            plan.variants[name].digest,
            plan.labels(comparison),
            [plan.denoiser(dataset, case, acquisition, name) for case in cases],
            [plan.regions(dataset, case) for case in cases],
            [plan.case_key(dataset, case) for case in sorted(read)],
        ]
