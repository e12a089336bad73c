"""The finished parts of an output, kept beside it so that interrupted work can go on."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.atomic import atomic
from frequencyct.scan import derive_seed


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def change_marks(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """The name, size and time of every file at or under these paths, which is quick to find."""
    files = (file for path in paths for file in [path, *path.rglob("*")] if file.is_file())
    return sorted((str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files)


class Progress:
    """`key` is everything that decides the result. Parts made under another key are dropped."""

    def __init__(self, output: Path, *key: object) -> None:
        self._root = output.with_name(f".{output.name}.progress")
        self.folder = self._root / f"{derive_seed(*key):x}"
        if not self.folder.is_dir():
            self.clear()
            self.folder.mkdir(parents=True)

    def has(self, index: int) -> bool:
        return (self.folder / f"{index}.npz").is_file()

    def save(self, index: int, **arrays: Any) -> None:
        with atomic(self.folder / f"{index}.npz") as scratch:
            np.savez(scratch, **arrays)

    def load(self, index: int) -> dict[str, np.ndarray]:
        with np.load(self.folder / f"{index}.npz") as arrays:
            return dict(arrays)

    def clear(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)
