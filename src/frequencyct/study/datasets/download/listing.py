"""What a host said it holds, kept so that the cache can be used without a network."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from frequencyct.io.atomic import atomic
from frequencyct.study.datasets.download.transport import ensure

ItemT = TypeVar("ItemT")


def remembered(path: Path, item: type[ItemT], ask: Callable[[], list[ItemT]]) -> list[ItemT]:
    """The list at `path`. Where that is absent or damaged, `ask` makes it anew."""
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
