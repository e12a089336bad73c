"""Progress bars, which the command and the API turn on or off for all the work below them."""

import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_SHOWN: ContextVar[bool | None] = ContextVar("progress", default=False)
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {n}/{total} {unit}s, {elapsed} gone, {remaining} left"
_LOG_SECONDS = 10  # In a log, each update takes a line.


@contextmanager
def showing(shown: bool | None) -> Iterator[None]:
    """Draw bars in this block, or none. None draws them on a terminal only."""
    token = _SHOWN.set(shown)
    try:
        yield
    finally:
        _SHOWN.reset(token)


def bar[Item](
    items: Iterable[Item],
    what: str,
    unit: str,
    *,
    total: int | None = None,
    done: int = 0,
    delay: float = 0,
) -> Iterator[Item]:
    """Yield the items, with the share that is done and the time that is left.

    That time comes from the mean speed so far, since workers finish their slices in bursts.

    Args:
        items: What is left to do.
        what: The name of the work.
        unit: The name of an item.
        total: The number of items, if `items` has no length.
        done: The number of further items that an earlier run finished.
        delay: The seconds before the bar appears.
    """
    shown, terminal = _SHOWN.get(), sys.stderr.isatty()
    if not (terminal if shown is None else shown):
        yield from items
        return
    count = len(items) if isinstance(items, Collection) else total or 0
    options = dict(smoothing=0, mininterval=0.2 if terminal else _LOG_SECONDS, bar_format=_FORMAT)
    with tqdm(
        items, what, done + count, leave=None, unit=unit, initial=done, delay=delay, **options
    ) as drawn:
        yield from drawn
