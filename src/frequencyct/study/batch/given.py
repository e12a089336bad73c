"""One input of a batch, and how it is handed to its jobs."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from frequencyct.io.atomic import atomic
from frequencyct.scan import InputError, derive_seed
from frequencyct.study.batch.config import InputRow, Reading
from frequencyct.study.datasets.private_paths import file_facts

_ORDER = "input.json"


def digest(*things: object) -> str:
    return f"{derive_seed(*map(ascii, things)):016x}"


@dataclass(frozen=True)
class Input:
    row: InputRow
    line: int | None = None
    """Its line in the table, if there is one."""
    members: tuple[Path, ...] = ()
    """Its own files and folders, if it is only a part of the folder that the row names."""
    identity: str | None = None
    """A digest that tells its series from every other one, if its files say which it is."""
    trace: Path | None = None
    """The file that tells a user whose it is, if the row's path does not."""
    caution: str = ""
    problem: str = ""
    """The reason to refuse it without opening it, if there is one."""

    @property
    def place(self) -> str:
        """A digest of where it lies."""
        return f"{derive_seed(self.row.path, self.row.series):016x}"

    @property
    def options(self) -> dict[str, object]:
        """How it is read and written. None of these is a path."""
        return self.row.model_dump(include=Reading.model_fields.keys() - {"geometry"})

    def facts(self) -> list[tuple[int, int, str]]:
        """List the size, time and name of each of its files, as they are now."""
        with suppress(InputError, OSError):  # Its job will say what is wrong.
            return file_facts(self.row.paths(), self.members)
        return []

    @cached_property
    def stamp(self) -> str:
        """A digest of its files as they were first seen, which reveals nothing of them."""
        return digest(self.facts())

    @contextmanager
    def alone(self) -> Iterator[Path]:
        """Yield a path to open it at. Its members are linked into a folder of their own."""
        if not self.members:
            yield self.row.path
            return
        with tempfile.TemporaryDirectory() as folder:
            for number, member in enumerate(self.members):
                name = member.name
                if member.parent != self.row.path:  # Inner folders may repeat a name.
                    name = f"inner-{number}{member.suffix}"
                Path(folder, name).symlink_to(member)
            yield Path(folder)


@dataclass(frozen=True)
class Order:
    """What the jobs of one input are told. It is stored with links in place of paths."""

    given: Input
    stamp: str
    """The stamp that the input had when the run began."""
    label: dict[str, str | None]
    """What to store with the result, so that a later run knows whose it is and how it was made."""

    def write(self, folder: Path) -> None:
        given = self.given
        folder.mkdir(parents=True, exist_ok=True)
        for column, path in given.row.paths().items():
            link(folder / column, path)
        record = {
            "options": given.options,
            "members": [digest(member) for member in given.members],
            "stamp": self.stamp,
            "label": self.label,
        }
        with atomic(folder / _ORDER) as scratch:
            scratch.write_text(json.dumps(record), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        record = json.loads((folder / _ORDER).read_bytes())
        links = (folder / column for column in ("path", "geometry"))
        paths = {place.name: place.readlink() for place in links if place.is_symlink()}
        wanted = set(record["members"])
        inside = sorted(paths["path"].rglob("*")) if wanted else []
        members = tuple(path for path in inside if digest(path) in wanted)
        row = InputRow.model_construct(**(record["options"] | paths))
        return cls(Input(row, members=members), record["stamp"], record["label"])


def link(place: Path, target: Path) -> None:
    """Make a link, in one step if it replaces another."""
    if not (place.is_symlink() and place.readlink() == target):
        new = place.with_name(f".{place.name}.new")
        new.unlink(missing_ok=True)
        new.symlink_to(target)
        new.replace(place)
