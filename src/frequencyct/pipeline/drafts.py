"""Opening an input together with drafts of its outputs, which are published all or none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from frequencyct.io.atomic import Draft, drafting
from frequencyct.io.destination import check_free, check_places
from frequencyct.io.scratch import scratch_in
from frequencyct.pipeline.sources.base import FileSource
from frequencyct.scan import InputError


def named(path: Path | str, suffixes: tuple[str, ...], what: str) -> Path:
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name of {what} must end in {suffixes[0]}")
    return Path(path)


@contextmanager
def input_and_outputs[Opened: FileSource](
    inputs: Sequence[Path], opener: Callable[[], Opened], paths: Mapping[str, Path], overwrite: bool
) -> Iterator[tuple[Opened, dict[str, Draft]]]:
    """Hold a draft of each output, and open the input.

    If the block succeeds and the input has not changed, publish the drafts, ending with the first.
    """
    check_places(list(paths.values()), inputs)
    with ExitStack() as stack:
        drafts = {
            name: stack.enter_context(drafting(path, wait=False)) for name, path in paths.items()
        }
        stack.enter_context(scratch_in(next(iter(drafts.values())).folder))
        opened = opener()
        check_places(list(paths.values()), opened.files)
        for path in paths.values():
            check_free(path, overwrite)
        yield opened, drafts
        opened.check_unchanged()
        for path in paths.values():  # Something may have taken the name in the meantime.
            check_free(path, overwrite)
        for draft in reversed(drafts.values()):
            draft.publish()
