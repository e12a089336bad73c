"""The finished parts of an output, kept beside it so that interrupted work can go on."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from frequencyct.io.atomic import atomic
from frequencyct.scan import derive_seed


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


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
