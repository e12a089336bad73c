"""The three jobs of one input: fit, apply in ranges of slices, and join.

A job that finds the input bad succeeds, and passes the reason on in its file. Any other failure,
such as too little memory, fails the job, so that a scheduler can try it again.
"""

import json
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import h5py

from frequencyct.bars import showing
from frequencyct.io.atomic import Draft, drafting
from frequencyct.io.hdf5 import new_hdf5
from frequencyct.io.images.dicom import DicomVolume
from frequencyct.io.images.tiff import TiffVolume
from frequencyct.io.modelfile import read_model
from frequencyct.io.outputs import NIFTI, writer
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
from frequencyct.study.batch.inputs import Input
from frequencyct.study.datasets.private_paths import redacted

PLAN, MODEL, OUTCOME = "plan.json", "model.h5", "outcome.json"

Notes = dict[str, Any]


def read_notes(path: Path) -> Notes:
    return json.loads(path.read_text(encoding="utf-8"))


def part_files(fit: Path) -> list[Path]:
    """List the parts into which a fit's job has cut its input. They lie beside its folder."""
    return [fit.with_name(f"{first}-{stop}.h5") for first, stop in read_notes(fit / PLAN)["ranges"]]


def batch_runner(batch: Batch, device: str) -> Runner:
    options = batch.method, batch.settings, batch.budget, batch.seed, device, batch.strength
    return models.choose_runner(*options, batch.model)[0]


@dataclass(frozen=True)
class Jobs:
    batch: Batch
    name: str
    given: Input
    device: str = "cpu"

    def fit(self, folder: Path) -> None:
        """Open the input, cut it into ranges, and fit the model that they share."""
        plan: Notes = {"ranges": [], "cautions": [], "stamp": self.given.stamp()}
        with self._making(folder) as draft:
            draft.scratch.mkdir()
            with self._noting(plan):
                source, runner = self._open(plan), batch_runner(self.batch, self.device)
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
        with self._making(part) as draft, new_hdf5(draft.scratch) as file:
            with self._noting(notes):
                source, indices = self._open(plan), range(first, stop)
                saved = self.batch.model or fit / MODEL
                model = read_model(saved) if saved.exists() else None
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

    def join(self, fit: Path, parts: Sequence[Path], folder: Path) -> None:
        """Write the parts as one output, and beside it what became of the input."""
        plan = read_notes(fit / PLAN)
        steps = [plan, *map(_notes_of, parts)]
        outcome: Notes = {
            "slices": plan.get("slices"),
            "parts": len(parts),
            "stamp": plan["stamp"],
            "cautions": list(chain.from_iterable(step["cautions"] for step in steps)),
            "problem": next(filter(None, (step.get("problem") for step in steps)), None),
        }
        with self._making(folder) as draft:
            draft.scratch.mkdir()
            if not outcome["problem"]:
                with self._noting(outcome), drafting(draft.scratch / plan["output"]) as image:
                    source = self._open(plan)
                    write = writer(Path(plan["output"]), layout_of(source, None, plan["record"]))
                    write(image.scratch, chain.from_iterable(map(_images_of, parts)))
                    image.publish()
                    findings = chain.from_iterable(step["findings"] for step in steps[1:])
                    evidence = Evidence.of(source, range(len(source)), findings)
                    outcome |= {"output": plan["output"], "evidence": _cells(evidence)}
            (draft.scratch / OUTCOME).write_text(json.dumps(outcome), encoding="utf-8")

    def _open(self, plan: Notes) -> FileSource:
        if self.given.stamp() != plan["stamp"]:
            raise InputError("it changed during the batch; run again once it is complete")
        options = self.given.row.model_dump(exclude={"format", "name", "notes"})
        return open_input(**options, device=self.device)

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

    @contextmanager
    def _noting(self, notes: Notes) -> Iterator[None]:
        """Note the warnings, and the reason if the input is bad. Neither shows the input's path."""
        paths, log = self.given.row.paths(), logging.getLogger("frequencyct")
        log.addHandler(handler := BufferingHandler(sys.maxsize))
        try:
            yield
        except (InputError, FloatingPointError) as error:
            notes["problem"] = " ".join(
                redacted(str(error), paths).removeprefix("its path: ").split()
            )
            log.info("refused: %s", notes["problem"])
        except OSError as error:
            raise OSError(redacted(str(error), paths)) from None
        finally:
            log.removeHandler(handler)
            warned = (record for record in handler.buffer if record.levelno >= logging.WARNING)
            notes["cautions"] += [redacted(record.getMessage(), paths) for record in warned]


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
