"""Listing a batch's inputs."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from frequencyct.io.limits import check_size
from frequencyct.io.paths import require_input
from frequencyct.scan import InputError
from frequencyct.study.batch.config import Batch, InputRow, Reading
from frequencyct.study.batch.folder import folder_inputs
from frequencyct.study.batch.given import Input
from frequencyct.study.batch.series import Series, identified
from frequencyct.study.datasets.user_tables import read_table

MAX_INPUTS = 10_000
_TABLES = (".csv", ".tsv", ".txt")


def find_inputs(batch: Batch) -> tuple[list[Input], Counter[str]]:
    """Return the inputs, and a count of the files that are none by what they are."""
    require_input(batch.inputs)
    place = batch.inputs.resolve()
    others: Counter[str] = Counter()
    if place.is_dir():
        _check_apart(batch, [])
        found, others = folder_inputs(place, batch)
    elif place.suffix.lower() in _TABLES:
        found = [Input(row, line) for line, row in read_table(place, InputRow).items()]
    else:
        found = [Input(InputRow(path=place))]
    check_size(batch.inputs, "inputs", len(found), MAX_INPUTS)
    found = [replace(given, row=_completed(given.row, batch, place.parent)) for given in found]
    _check_apart(batch, found)
    _check_distinct(batch, found)
    known: dict[Path, Series] = {}
    return [given if given.members else identified(given, known) for given in found], others


def _completed(row: InputRow, batch: Batch, home: Path) -> InputRow:
    """Make a row's paths absolute, and give it the config's options where it has none."""
    own = {key: (home / path).resolve() for key, path in row.paths().items()}
    given = {key for key in row.model_fields_set if getattr(row, key) is not None}
    shared = {key: getattr(batch, key) for key in Reading.model_fields.keys() - given}
    if shared.get("geometry"):
        shared["geometry"] = shared["geometry"].resolve()
    return row.model_copy(update=shared | own)


def _check_apart(batch: Batch, found: list[Input]) -> None:
    """The workflow replaces what lies in the results' folder, so no input may."""
    results = batch.results.resolve()
    places = [path for given in found for path in given.row.paths().values()]
    places += [path.resolve() for path in (batch.inputs, batch.model) if path]
    if any(path.is_relative_to(results) or results.is_relative_to(path) for path in places):
        raise InputError(
            f"{batch.results}: the results and the inputs must lie in separate folders"
        )


def _check_distinct(batch: Batch, found: list[Input]) -> None:
    """One input may be listed twice only under two names, as with two sets of options."""
    seen: dict[object, Input] = {}
    for given in found:
        first = seen.setdefault((given.place, given.identity, given.row.name), given)
        if first is given:
            continue
        if given.line:
            raise InputError(
                f"{batch.inputs}, line {given.line}: the same input is on line {first.line}"
            )
        raise InputError(f"{batch.inputs}: two of its entries are links to one input")
