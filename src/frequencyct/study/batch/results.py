"""A batch's folder of results, in which a result is only ever replaced by a whole new one.

Snakemake deletes a job's outputs before it runs the job. So no rule names a result as its output:
the jobs work in the folder of an attempt, and the last of them publishes the result.
"""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from frequencyct.io.atomic import atomic
from frequencyct.io.paths import exists
from frequencyct.scan import InputError

MODEL = "model.h5"
OUTCOME = "outcome.json"
_MARK = ".frequencyct-batch"
"""This file says that a folder's contents are a batch's own."""
_REPLACED = ".replaced-"

Notes = dict[str, Any]


def read_notes(path: Path) -> Notes:
    """Return the notes in a JSON file, or none if there is no such file."""
    return json.loads(path.read_bytes()) if exists(path) else {}


def entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


class Results:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.denoised = root / "denoised"
        self.links = root / "inputs"
        self.work = root / "work"
        self.logs = root / "logs"
        self.summary = root / "summary.csv"
        self.mark = root / _MARK

    def check_own(self) -> None:
        """Refuse a folder in which a batch would replace someone else's files."""
        used = self.denoised, self.links, self.work, self.summary
        if any(map(exists, used)) and not exists(self.mark):
            raise InputError(
                f"{self.root}: it holds files that a batch would replace; name a new folder"
            )

    def result(self, name: str) -> Notes:
        """Return the notes of a finished result, or none if the name has no such result."""
        for folder in self.denoised / name, self._aside(name):
            notes = read_notes(folder / OUTCOME)
            if notes.get("output") and exists(folder / notes["output"]):
                return notes
        return {}

    def finished(self) -> dict[str, Notes]:
        """Return the notes of every finished result, by its name."""
        names = {folder.name.removeprefix(_REPLACED) for folder in entries(self.denoised)}
        return {name: notes for name in sorted(names) if (notes := self.result(name))}

    def publish(self, name: str, folder: Path, model: Path) -> None:
        """Make a whole folder the result, in place of any earlier one. Keep its model, if any."""
        self.recover(name)
        place = self.denoised / name
        if exists(place):
            place.rename(self._aside(name))
        folder.rename(place)
        self.recover(name)
        kept = self.work / name / "fit" / MODEL
        if exists(model):
            with atomic(kept) as scratch:
                shutil.copyfile(model, scratch)
        else:
            remove([kept])

    def recover(self, name: str) -> None:
        """Deal with an earlier result that was set aside. It returns if none took its place."""
        aside = self._aside(name)
        if exists(aside) and not exists(self.denoised / name):
            aside.rename(self.denoised / name)
        remove([aside])

    def _aside(self, name: str) -> Path:
        return self.denoised / f"{_REPLACED}{name}"
