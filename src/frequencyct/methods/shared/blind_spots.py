"""Noise2Void's masking, which SSWL-IDN's comparison uses too."""

import torch
from torch import Tensor


def hide(batch: Tensor, fraction: float) -> tuple[Tensor, Tensor]:
    """Replace a random fraction of the pixels, each by a random pixel of its 5×5 window.

    Return the altered batch and a mask of the replaced pixels.
    """
    rows, columns = batch.shape[2:]
    down, right = torch.randint(-2, 3, (2, *batch.shape), device=batch.device)
    row = (torch.arange(rows, device=batch.device)[:, None] + down).clamp(0, rows - 1)
    column = (torch.arange(columns, device=batch.device) + right).clamp(0, columns - 1)
    near = batch.flatten(2).gather(2, (row * columns + column).flatten(2)).view_as(batch)
    mask = torch.rand_like(batch) < fraction
    return torch.where(mask, near, batch), mask


def masked_error(output: Tensor, noisy: Tensor, mask: Tensor) -> Tensor:
    return ((output - noisy).square() * mask).sum() / mask.sum().clamp(min=1)
