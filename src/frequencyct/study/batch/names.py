"""Naming a batch's inputs. A finished result keeps its name, and no other input ever gets it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from frequencyct.study.batch.config import Batch, plain_name
from frequencyct.study.batch.folder import stem
from frequencyct.study.batch.given import Input, digest
from frequencyct.study.batch.results import Notes, Results
from frequencyct.study.batch.unlabelled import UnlabelledResults

Label = Mapping[str, str | None]


def asked_name(given: Input, batch: Batch) -> str | None:
    """Return the name that the table or the config asks for, or None for a pseudonym."""
    if given.row.name or batch.names == "pseudonyms":
        return given.row.name
    return plain_name(f"{stem(given.row.path)} {given.row.series or ''}")


def label_of(given: Input, batch: Batch) -> dict[str, str | None]:
    """Return what is stored with a result, to tell later runs whose it is."""
    return {"asked": asked_name(given, batch), "place": given.place, "identity": given.identity}


_MATCHES: list[tuple[tuple[str, ...], Callable[[Input], bool]]] = [
    (("place", "identity"), lambda given: True),
    (("identity",), lambda given: given.identity is not None),  # The series has moved.
    (("place",), lambda given: given.identity is None),  # Its files are gone or unreadable.
]
"""The parts of a label that must agree, and the inputs that may be matched so, surest first."""


def name_inputs(found: Sequence[Input], batch: Batch, results: Results) -> dict[str, Input]:
    """Return the inputs in their order, by the names of their results."""
    finished = results.finished()
    names = _names_of_results(found, batch, finished)
    unlabelled = UnlabelledResults(results, finished)
    for index, given in enumerate(found):
        if index not in names and (name := unlabelled.claim(given, asked_name(given, batch))):
            names[index] = name

    asked = [asked_name(given, batch) for given in found]
    counts = Counter(name.casefold() for name in asked if name)
    taken = {name.casefold() for name in finished}
    abandoned = taken - {name.casefold() for name in names.values()}
    named = {}
    for index, given in enumerate(found):
        if index not in names:
            wish = asked[index]
            shared = wish is not None and counts[wish.casefold()] > 1
            names[index] = _new_name(given, wish, shared, taken)
            taken.add(names[index].casefold())
            if given.row.name and given.row.name.casefold() in abandoned:
                given = replace(given, problem=_name_is_taken(given.row.name))
        named[names[index]] = given
    return named


def _names_of_results(
    found: Sequence[Input], batch: Batch, finished: Mapping[str, Notes]
) -> dict[int, str]:
    """Return the name of each input's result, by the input's index."""
    names: dict[int, str] = {}
    labels = {name: notes["label"] for name, notes in finished.items() if "label" in notes}
    for parts, suits in _MATCHES:
        waiting = defaultdict(list)
        for name, label in labels.items():
            waiting[_key(label, parts)].append(name)
        for index, given in enumerate(found):
            matches = waiting[_key(label_of(given, batch), parts)]
            if matches and index not in names and suits(given):
                names[index] = matches.pop()
                del labels[names[index]]
    return names


def _key(label: Label, parts: tuple[str, ...]) -> tuple[str | None, ...]:
    return tuple(label[part] for part in ("asked", *parts))


def _new_name(given: Input, wish: str | None, shared: bool, taken: set[str]) -> str:
    if wish and not shared and wish.casefold() not in taken:
        return wish
    code = given.identity or given.place
    while (name := f"{wish or 'scan'}-{code[-8:]}").casefold() in taken:
        code = digest(code, given.place)
    return name


def _name_is_taken(name: str) -> str:
    return (
        f"the name {name} belongs to the result of another input; choose another name, or move "
        f"denoised/{name} away"
    )
