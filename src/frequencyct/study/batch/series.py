"""Telling which DICOM series an input is, so that its name can follow the series itself."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydicom import Dataset

from frequencyct.io.images.dicom_files import StoredFile, dicom_errors, members
from frequencyct.io.images.dicom_headers import Frame, frames, read_file
from frequencyct.io.images.dicom_series import chosen_series, find_series, group_series
from frequencyct.io.stored import holds_tiff
from frequencyct.scan import InputError
from frequencyct.study.batch.config import InputRow
from frequencyct.study.batch.given import Input, digest

Series = Mapping[str, list[Frame]]
"""Series by the key that `--series` takes."""
_DAMAGED = "a damaged DICOM file lies beside its files, so it may lack a slice"


def header_of(file: StoredFile) -> Dataset:
    with dicom_errors(file), file.open() as content:
        return read_file(content, file, pixels=False)


def _identities(found: Series, path: Path) -> dict[str, str]:
    """Digest each series' UID and patient. Its phases, which share both, are counted."""
    identities = {}
    seen: Counter[str] = Counter()
    for key, (first, *_) in found.items():
        header = header_of(first.member)
        with dicom_errors(first.member):
            patient = [str(header.get(keyword, "")) for keyword in ("PatientID", "PatientName")]
        whose = digest(first.stack.series_uid or path, patient)
        identities[key] = digest(whose, seen[whose])
        seen[whose] += 1
    return identities


def _files_of(found: Series) -> tuple[Path, ...]:
    return tuple(sorted({Path(frame.member.name) for each in found.values() for frame in each}))


def identified(given: Input, known: dict[Path, Series]) -> Input:
    """Return an input with its identity, if it is DICOM. `known` keeps the series at each path."""
    path = given.row.path
    with suppress(InputError, OSError):  # Its job will say what is wrong.
        if given.row.series is None:
            return replace(given, identity=_identity_of_first(path))
        if path not in known:
            known[path] = find_series(path)
        chosen = chosen_series(known[path], given.row.series)
        if chosen:
            uids = {each[0].stack.series_uid for each in chosen.values()}
            kin = {key: x for key, x in known[path].items() if x[0].stack.series_uid in uids}
            return replace(given, identity=_identities(kin, path)[next(iter(chosen))])
    return given


def _identity_of_first(path: Path) -> str | None:
    """An input without `series` holds only one, so its first slice speaks for all of them."""
    for file in () if holds_tiff(path) else members(path):
        with suppress(InputError):
            found = frames(file)
            if not isinstance(found, str):
                return _identities({"": found}, path)[""]
    return None


def without_uid(given: Input) -> Input:
    """Return the same input, chosen otherwise than by a UID, which a batch must not store."""
    choice = given.row.series
    if choice is None or "." not in choice:
        return given
    chosen: Series = {}
    with suppress(InputError, OSError):
        chosen = chosen_series(find_series(given.row.path), choice)
    if chosen and given.row.path.is_dir():
        row = given.row.model_copy(update={"series": None})
        return replace(given, row=row, members=_files_of(chosen))
    key = next(iter(chosen), "absent")
    if len(chosen) > 1:
        key = key.partition("-")[0]
    return replace(given, row=given.row.model_copy(update={"series": key}))


def loose_series(folder: Path, files: Iterable[StoredFile]) -> tuple[list[Input], dict[Path, str]]:
    """Make an input of each CT series among a folder's files, and of each damaged file.

    Also return the other files, with what each of them is.
    """
    by_uid: dict[str, list[Frame]] = defaultdict(list)
    damaged = []
    others = {}
    for file in files:
        try:
            found = frames(file)
        except InputError:
            damaged.append(Path(file.name))
            continue
        if isinstance(found, str):
            others[Path(file.name)] = found
        else:
            by_uid[found[0].stack.series_uid] += found
    doubtful = {file.parent for file in damaged}
    inputs = []
    for uid in sorted(by_uid, key=lambda uid: (by_uid[uid][0].stack.number, uid)):
        series = group_series(by_uid[uid])
        own = _files_of(series)
        caution = "" if doubtful.isdisjoint(file.parent for file in own) else _DAMAGED
        for key, identity in _identities(series, folder).items():
            row = InputRow(path=folder, series=key)
            trace = Path(series[key][0].member.name)
            inputs.append(Input(row, members=own, identity=identity, trace=trace, caution=caution))
    return inputs + [Input(InputRow(path=file)) for file in damaged], others
