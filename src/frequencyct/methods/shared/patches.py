"""Random patches to train on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Patches:
    """A source of random patches from images (layer, row, column), which may differ in size.

    A patch is cut at the same place in every layer. `where` marks the possible centres in each
    image. The sides of a patch are rounded down to a multiple of `multiple`.
    """

    def __init__(
        self, images: Sequence[Tensor], where: Sequence[np.ndarray], side: int, multiple: int
    ) -> None:
        self.images = images
        self.shape = [
            min(side, *(image.shape[axis] for image in images)) // multiple * multiple
            for axis in (1, 2)
        ]
        self.centres = [np.flatnonzero(mask if mask.any() else ~mask) for mask in where]

    def draw(self, count: int) -> Tensor:
        """Return random patches as a tensor (count, layer, row, column)."""
        height, width = self.shape
        patches = []
        for first, second in torch.randint(2**62, (count, 2)).tolist():
            index = first % len(self.images)
            image, centres = self.images[index], self.centres[index]
            row, column = divmod(int(centres[second % len(centres)]), image.shape[2])
            top = min(max(row - height // 2, 0), image.shape[1] - height)
            left = min(max(column - width // 2, 0), image.shape[2] - width)
            patches.append(image[:, top : top + height, left : left + width])
        return torch.stack(patches)
