"""Saved listings of a host's files, which let the cache be used without a network."""

from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from frequencyct.io.atomic import atomic
from frequencyct.study.datasets.download.transport import ensure


def remembered[ItemT](path: Path, item: type[ItemT], ask: Callable[[], list[ItemT]]) -> list[ItemT]:
    """Return the list saved at `path`, first saving it from `ask` if it is absent or damaged."""
    adapter = TypeAdapter(list[item])  # type: ignore[valid-type]

    def sound(file: Path) -> bool:
        try:
            adapter.validate_json(file.read_bytes())
        except ValidationError:
            return False
        return True

    def write() -> None:
        content = adapter.dump_json(ask())
        with atomic(path) as scratch:
            scratch.write_bytes(content)

    return adapter.validate_json(ensure(path, sound, write).read_bytes())
