"""Volumes that are stored as one array with an affine, in which any axis may be the slices'."""

import math
from abc import abstractmethod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from frequencyct.io.images.volume import Volume

_ROOMY = 32  # A plane with at least this many pixels a side shows its noise well.


def slice_axis(extents: tuple[int, ...], affine: NDArray[np.float64], placed: bool) -> int:
    """Choose the axis across the slices, among the three of a file, which are fastest first.

    It is the one whose spacing differs from the other two. Failing that, it is the one that runs
    from foot to head, if the volume is `placed` in the patient.
    """
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    square = [a for a in range(3) if math.isclose(steps[a - 1], steps[a - 2], rel_tol=0.01)]
    axis = int(np.argmax(np.abs(affine[2, :3]) / np.maximum(steps, 1e-30))) if placed else 2
    axis = square[0] if len(square) == 1 else axis
    return axis if min(np.delete(extents, axis)) >= min(_ROOMY, *extents[:2]) else 2


class GridVolume(Volume):
    """An array whose first three axes, fastest first, lie in space. Any others count its phases."""

    def __init__(
        self, path: Path, extents: tuple[int, ...], affine: NDArray[np.float64], placed: bool
    ) -> None:
        self._affine, self._extents, self.placed = affine, (*extents, 1)[:3], placed
        self.phases = math.prod(extents[3:])
        axis = slice_axis(self._extents, affine, placed)
        across, down = (other for other in range(3) if other != axis)
        steps = np.linalg.norm(affine[:3, :3], axis=0).tolist()
        shape = self._extents[down], self._extents[across]
        super().__init__(
            path, self.phases * self._extents[axis], shape, (steps[down], steps[across])
        )
        self.slice_axis = 2 - axis

    def affine(self) -> NDArray[np.float64]:
        return self._affine.copy()

    def _read(self, index: int) -> NDArray[np.floating]:
        return self._slice(*divmod(index, len(self) // self.phases))

    @abstractmethod
    def _slice(self, phase: int, index: int) -> NDArray[np.floating]: ...
