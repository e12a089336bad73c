"""Writing an output so that it is whole or absent, has one writer, and leaves nothing behind."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from frequencyct.io.paths import exists
from frequencyct.scan import InputError

_FULL = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk is full: your quota on it is used up",
    errno.EFBIG: "the disk is full, or allows no file this large",
}


class Draft:
    """An output that is being made, in a hidden folder beside the place where it will go.

    That folder's name follows from the output's, so a run finds whatever a killed one left.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        name = hashlib.sha256(os.fsencode(self.path.name)).hexdigest()[:16]
        self.folder = self.path.with_name(f".partial-{name}")
        self.scratch = self.folder / "new" / self.path.name
        """Where to write the output, as a file or a folder."""
        self.kept = self.folder / "kept"
        """A folder for finished work. It outlives a failure, and goes once the output is whole."""
        self._seal = self.folder / "whole"

    def publish(self) -> None:
        """Give the scratch file the output's name."""
        self._seal.touch()
        self.scratch.replace(self.path)

    def _tidy(self) -> None:
        """Remove all but the finished work of an output that has not been published."""
        if exists(self._seal) and not exists(self.scratch):
            shutil.rmtree(self.kept, ignore_errors=True)
        self._seal.unlink(missing_ok=True)
        shutil.rmtree(self.scratch.parent, ignore_errors=True)
        _remove_if_empty(*self.kept.glob("*"), self.kept)


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _acquire(lock: Path, wait: bool, tries: int = 100) -> AcquireReturnProxy:
    """Make the lock's folder and take the lock. A run that is just ending may remove the folder."""
    try:
        lock.parent.mkdir(0o700, parents=True, exist_ok=True)
        return FileLock(lock, timeout=-1 if wait else 0).acquire()
    except (FileNotFoundError, FileExistsError):
        if not tries:
            raise
        return _acquire(lock, wait, tries - 1)


@contextmanager
def drafting(path: Path, wait: bool = True) -> Iterator[Draft]:
    """Hold the draft of an output. If another run holds it, wait for that run or else refuse."""
    draft = Draft(path)
    lock = draft.folder / "lock"
    missing = [parent for parent in draft.path.parents if not parent.exists()]
    try:
        with ExitStack() as stack:
            stack.callback(_remove_if_empty, draft.folder, *missing)
            try:
                stack.enter_context(_acquire(lock, wait))
            except Timeout:
                raise InputError(f"{path}: another run is writing this output") from None
            stack.callback(lock.unlink, missing_ok=True)
            stack.callback(draft._tidy)
            draft._tidy()
            draft.scratch.parent.mkdir()
            yield draft
    except OSError as error:
        if error.errno not in _FULL:
            raise
        raise OSError(error.errno, _FULL[error.errno], str(path)) from None


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move it to `path` if the block succeeds."""
    with drafting(path) as draft:
        yield draft.scratch
        draft.publish()
