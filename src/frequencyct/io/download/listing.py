"""What a host said it holds, kept so that the cache can be used without a network."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from frequencyct.io.atomic import atomic
from frequencyct.io.download.transport import locked

ItemT = TypeVar("ItemT")


def remembered(path: Path, item: type[ItemT], ask: Callable[[], list[ItemT]]) -> list[ItemT]:
    """The list at `path`. Where that is absent or damaged, `ask` makes it anew."""
    adapter = TypeAdapter(list[item])  # type: ignore[valid-type]
    with locked(path):
        with suppress(FileNotFoundError, ValidationError):
            return adapter.validate_json(path.read_bytes())
        items = ask()
        with atomic(path) as scratch:
            scratch.write_bytes(adapter.dump_json(items))
        return items
