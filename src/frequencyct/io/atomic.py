"""Writing a file so that it is either whole or absent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path of the same name, moved to `path` if the block ends without an error.

    The block may make it a file or a folder. Missing parents are made only at the end.
    """
    home = next(parent for parent in path.absolute().parents if parent.exists())
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=home) as folder:
        scratch = Path(folder, path.name)
        yield scratch
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.replace(path)
