"""Finding whose the results of version 0.2 are. That version stored no label with them.

It named a result after its input's path and `series`. For a series that lay among others, that was
a position in the folder's list of series, which may since have passed to another patient.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from frequencyct.io.images.dicom_files import StoredFile, members
from frequencyct.io.images.dicom_headers import Frame
from frequencyct.io.images.dicom_series import chosen_series, find_series
from frequencyct.scan import InputError, derive_seed
from frequencyct.study.batch.config import InputRow
from frequencyct.study.batch.given import Input
from frequencyct.study.batch.results import Notes, Results
from frequencyct.study.batch.series import header_of
from frequencyct.study.datasets.private_paths import file_facts


class UnlabelledResults:
    def __init__(self, results: Results, finished: Mapping[str, Notes]) -> None:
        self._results = results
        self._free = {name: notes for name, notes in finished.items() if "label" not in notes}
        self._sources = {name: self._source_of(name) for name in self._free}
        """For each result, the SOPInstanceUID of an image that it was made from, if it is known."""
        self._searched: set[Path] = set()

    def claim(self, given: Input, asked: str | None) -> str | None:
        """Return the name of the input's result, if it has one. No name is returned twice."""
        if not self._free:
            return None
        among_others = given.members and given.row.series and given.trace
        name = self._by_images(given) if among_others else self._by_path(given, asked)
        if name:
            del self._free[name]
        return name

    def _by_path(self, given: Input, asked: str | None) -> str | None:
        code = given.place[-8:]
        for name in (asked, f"{asked}-{code}") if asked else (f"scan-{code}",):
            link = self._results.links / name
            if name in self._free and (not link.is_symlink() or link.readlink() == given.row.path):
                source = self._sources[name]
                if not (source and given.identity) or source in _instances(given):
                    return name
        return None

    def _by_images(self, given: Input) -> str | None:
        if given.row.path not in self._searched:
            self._searched.add(given.row.path)
            with suppress(InputError, OSError):
                self._find_sources(given.row)
        instances = _instances(given)
        return next((name for name in self._free if self._sources[name] in instances), None)

    def _source_of(self, name: str) -> str | None:
        """A derived DICOM file refers to its original."""
        with suppress(InputError, OSError, AttributeError, LookupError):
            first = members(self._results.denoised / name / "dicom")[0]
            return str(header_of(first).SourceImageSequence[0].ReferencedSOPInstanceUID)
        return None

    def _find_sources(self, row: InputRow) -> None:
        """Other formats do not, but a result's stamp shows that the folder's list is as it was."""
        names = {notes["stamp"]: name for name, notes in self._free.items()}
        facts = file_facts(row.paths())
        for key, (first, *_) in find_series(row.path).items():
            options = row.model_copy(update={"series": key}).model_dump(exclude={"notes"})
            if name := names.get(f"{derive_seed(options, facts):016x}"):
                self._sources[name] = _instance(first.member)


def _instance(file: StoredFile) -> str:
    return str(header_of(file).get("SOPInstanceUID", file))


def _instances(given: Input) -> set[str]:
    """Return the SOPInstanceUIDs of an input's images."""
    with suppress(InputError, OSError), given.alone() as path:
        chosen = chosen_series(find_series(path), given.row.series)
        frames: list[Frame] = [frame for series in chosen.values() for frame in series]
        return {_instance(file) for file in {frame.member for frame in frames}}
    return set()
