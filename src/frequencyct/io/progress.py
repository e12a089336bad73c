"""The finished slices of an output, kept beside it so that interrupted work can go on."""

import shutil
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from frequencyct.io.atomic import Draft
from frequencyct.physics.geometry import Array
from frequencyct.physics.preprocess.repairs import Repairs
from frequencyct.scan import derive_seed


class FinishedSlice(NamedTuple):
    """One denoised slice, and what it cost."""

    number: int
    """Its place in its series."""
    image: Array
    seconds: float
    parameters: int
    """The size of the network that made it."""
    peak_mb: float
    """The most memory that its process had used by then."""
    sinogram: Array | None = None
    repairs: Repairs = Repairs()
    measures: Sequence[float] = ()
    """What the caller's `measure` made of it."""


class Progress:
    """Finished slices on disk, by their index.

    `key` is everything that decides the result. Work that was kept under another key is dropped.
    """

    def __init__(self, draft: Draft, key: dict[str, Any]) -> None:
        self._root = draft.kept
        self._folder = draft.kept / f"{derive_seed(key):x}"
        self.checkpoint = self._folder / "checkpoint.pt"
        """Where a fit that the slices share saves its state."""
        if not self._folder.is_dir():
            self.clear()
            self._folder.mkdir(parents=True)

    def __contains__(self, index: object) -> bool:
        return (self._folder / f"{index}.npz").is_file()

    def __setitem__(self, index: int, finished: FinishedSlice) -> None:
        partial = self._folder / "partial.npz"
        fields = {name: value for name, value in finished._asdict().items() if value is not None}
        try:
            np.savez(partial, **fields)
            partial.replace(self._folder / f"{index}.npz")
        finally:
            partial.unlink(missing_ok=True)

    def __getitem__(self, index: int) -> FinishedSlice:
        with np.load(self._folder / f"{index}.npz") as saved:
            finished = FinishedSlice(**{name: values[()] for name, values in saved.items()})
        return finished._replace(repairs=Repairs(*finished.repairs))

    def findings(self, index: int) -> tuple[Repairs, list[float]]:
        """Return a slice's repairs and measures, without reading its image."""
        with np.load(self._folder / f"{index}.npz") as saved:
            return Repairs(*saved["repairs"].tolist()), saved["measures"].tolist()

    def clear(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)
