"""The three jobs of one input: fit, apply in ranges of slices, and join.

A job that finds the input bad succeeds, and passes the reason on in its file. Any other failure,
such as too little memory, fails the job, so that a scheduler can try it again.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import h5py

from frequencyct.bars import showing
from frequencyct.io.atomic import Draft, atomic, drafting
from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.images.dicom import DicomVolume
from frequencyct.io.images.tiff import TiffVolume
from frequencyct.io.modelfile import read_model
from frequencyct.io.outputs import NIFTI, writer
from frequencyct.io.paths import exists
from frequencyct.io.progress import Progress
from frequencyct.io.scratch import scratch_in
from frequencyct.physics.geometry import Array
from frequencyct.pipeline import models
from frequencyct.pipeline.evidence import Evidence, measure_change
from frequencyct.pipeline.files import layout_of, result_record, resumable
from frequencyct.pipeline.runner import Runner
from frequencyct.pipeline.sources.base import FileSource
from frequencyct.pipeline.sources.opening import open_input
from frequencyct.scan import InputError
from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.given import Order, digest
from frequencyct.study.batch.privacy import noting
from frequencyct.study.batch.results import MODEL, OUTCOME, Notes, Results, read_notes

PLAN = "plan.json"


def part_files(fit: Path) -> list[Path]:
    """List the parts into which a fit's job has cut its input. They lie beside its folder."""
    return [fit.with_name(f"{first}-{stop}.h5") for first, stop in read_notes(fit / PLAN)["ranges"]]


def batch_runner(batch: Batch, device: str) -> Runner:
    options = batch.method, batch.settings, batch.budget, batch.seed, device, batch.strength
    return models.choose_runner(*options, batch.model)[0]


class Jobs:
    """The jobs of one attempt at the input with this name."""

    def __init__(self, batch: Batch, name: str, attempt: Path, device: str = "cpu") -> None:
        self.batch = batch
        self.name = name
        self.device = device
        self.results = Results(batch.results)
        self.order = Order.read(attempt)
        self.given = self.order.given

    def fit(self, folder: Path) -> None:
        """Open the input, cut it into ranges, and fit the model that they share."""
        plan: Notes = {"ranges": [], "cautions": []}
        with self._making(folder) as draft:
            draft.scratch.mkdir()
            with self._reading(plan) as open_source:
                source = open_source()
                self._check_whole(source)
                runner = batch_runner(self.batch, self.device)
                plan["record"] = result_record(runner, source, self.batch.budget, self.batch.model)
                plan |= {"slices": len(source), "output": self._output_name(source)}
                writer(Path(plan["output"]), layout_of(source, None, plan["record"]))
                if not self.batch.model and runner.method.regime != "slice":
                    key = plan["record"] | {"data": source.version()}
                    state = runner.fit(source, Progress(draft, key).checkpoint)
                    models.save_model(draft.scratch / MODEL, runner, state, source)
                parts = -(-len(source) // self.batch.slices_per_job)
                ends = [len(source) * part // parts for part in range(parts + 1)]
                plan["ranges"] = list(pairwise(ends))
            (draft.scratch / PLAN).write_text(json.dumps(plan), encoding="utf-8")

    def apply(self, fit: Path, first: int, stop: int, part: Path) -> None:
        """Denoise one range of slices."""
        notes: Notes = {"cautions": []}
        plan = read_notes(fit / PLAN)
        indices = range(first, stop)
        with self._making(part) as draft, new_hdf5(draft.scratch) as file:
            with self._reading(notes) as open_source:
                source = open_source()
                saved = self.batch.model or fit / MODEL
                model = read_model(saved) if exists(saved) else None
                runner, state = models.applying(
                    batch_runner(self.batch, self.device), model, source
                )
                with resumable(draft, plan, source, indices) as kept:
                    runner.run(source, kept, indices=indices, state=state, measure=measure_change)
                    source.check_unchanged()
                    for index in indices:
                        file.append("image", kept[index].image[None])
                    notes["findings"] = list(map(kept.findings, indices))
            file.attrs["notes"] = json.dumps(notes)

    def join(self, fit: Path, parts: Sequence[Path], path: Path) -> None:
        """Publish the parts as one result, and write to `path` what became of the input."""
        plan = read_notes(fit / PLAN)
        steps = [plan, *map(_notes_of, parts)]
        outcome: Notes = {
            "slices": plan.get("slices"),
            "parts": len(parts),
            "label": self.order.label,
            "cautions": list(chain.from_iterable(step["cautions"] for step in steps)),
            "problem": next(filter(None, (step.get("problem") for step in steps)), None),
        }
        if not outcome["problem"]:
            findings = [finding for step in steps[1:] for finding in step["findings"]]
            self._publish(fit, parts, findings, outcome)
        with atomic(path) as scratch:
            scratch.write_text(json.dumps(outcome), encoding="utf-8")

    def _publish(
        self, fit: Path, parts: Sequence[Path], findings: list[Any], outcome: Notes
    ) -> None:
        plan = read_notes(fit / PLAN)
        with (
            drafting(self.results.denoised / self.name) as draft,
            scratch_in(draft.folder),
            self._reading(outcome) as open_source,
        ):
            source = open_source()
            write = writer(Path(plan["output"]), layout_of(source, None, plan["record"]))
            draft.scratch.mkdir()
            write(draft.scratch / plan["output"], chain.from_iterable(map(_images_of, parts)))
            evidence = Evidence.of(source, range(len(source)), findings)
            result = outcome | {"output": plan["output"], "evidence": _cells(evidence)}
            (draft.scratch / OUTCOME).write_text(json.dumps(result), encoding="utf-8")
            self.results.publish(self.name, draft.scratch, fit / MODEL)

    @contextmanager
    def _reading(self, notes: Notes) -> Iterator[Callable[[], FileSource]]:
        """Yield a function that opens the input, and note what becomes of it."""
        with self.given.alone() as path, noting(notes, self.given.row.paths() | {"path": path}):
            yield partial(self._open, path)

    def _open(self, path: Path) -> FileSource:
        if digest(self.given.facts()) != self.order.stamp:
            raise InputError("it changed during the batch; run again once it is complete")
        options = self.given.row.model_dump(exclude={"path", "format", "name", "notes"})
        return open_input(path, **options, device=self.device)

    def _check_whole(self, source: FileSource) -> None:
        """A folder that has only lost files, as when it is half archived, keeps its result."""
        before = self.results.result(self.name).get("slices", 0)
        if self.given.row.path.is_dir() and len(source) < before:
            made = (self.results.denoised / self.name / OUTCOME).stat().st_mtime_ns
            if all(written < made for _, written in source.version()):
                raise InputError(
                    f"it has {len(source)} slices left of the {before} in its result; to replace "
                    f"that result, delete denoised/{self.name} and work/{self.name}"
                )

    def _output_name(self, source: FileSource) -> str:
        kind: str = self.given.row.format
        if kind == "auto":
            name = self.given.row.path.name.lower()
            suffixes = (suffix for suffix in (*NIFTI, ".nrrd", ".mha") if name.endswith(suffix))
            usual = {DicomVolume: "dicom", TiffVolume: "tif"}.items()
            kinds = (word for reader, word in usual if isinstance(source.volume, reader))
            kind = next(chain(kinds, suffixes), "nrrd" if source.volume else "h5").lstrip(".")
        return "dicom" if kind == "dicom" else f"{self.name}.{kind}"

    @contextmanager
    def _making(self, path: Path) -> Iterator[Draft]:
        with drafting(path) as draft, scratch_in(draft.folder), showing(True):
            yield draft
            draft.publish()


def _cells(evidence: Evidence) -> dict[str, object]:
    """Return an input's evidence as cells of the summary."""
    names = "noise_before", "noise_after", "shift", "structure"
    measures = {name: f"{getattr(evidence, name):.3g}" for name in names if evidence.slices}
    flagged, repairs = len(evidence.flagged), str(evidence.repairs)
    return measures | {"unit": evidence.unit, "flagged_slices": flagged, "repairs": repairs}


def _notes_of(part: Path) -> Notes:
    with h5py.File(part, "r") as file:
        return json.loads(file.attrs["notes"])


def _images_of(part: Path) -> Iterator[Array]:
    with h5py.File(part, "r") as file:
        yield from file["image"]
