"""A perceptual distance from a pretrained VGG, loaded by name from its safetensors."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from frequencyct.scan import InputError

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Perceptual:
    """The LPIPS perceptual distance, with uniform weights.

    It is the mean squared difference between unit-length features, summed over VGG's first `blocks`
    blocks. `model` is a repository on the Hugging Face hub, or a safetensors file, with
    torchvision's keys.
    """

    def __init__(self, model: str, blocks: int, device: str) -> None:
        from huggingface_hub import hf_hub_download
        from safetensors import safe_open

        try:
            path = model if Path(model).is_file() else hf_hub_download(model, "model.safetensors")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the perceptual network {model}: {error}") from None
        self.blocks: list[list[tuple[Tensor, Tensor]]] = [[]]
        with safe_open(path, "pt", device) as file:
            keys = file.keys()
            places = sorted({int(key.split(".")[1]) for key in keys if key.startswith("features.")})
            for before, place in zip([0, *places], places, strict=False):
                if place - before > 2:  # A pooling lies between, as well as a ReLU.
                    self.blocks.append([])
                weight, bias = (
                    file.get_tensor(f"features.{place}.{part}") for part in ("weight", "bias")
                )
                self.blocks[-1].append((weight.contiguous(memory_format=torch.channels_last), bias))
        del self.blocks[blocks:]
        self.mean, self.deviation = (
            torch.tensor(x, device=device)[:, None, None] for x in (_MEAN, _DEVIATION)
        )

    def features(self, grey: Tensor) -> list[Tensor]:
        h, found = (grey - self.mean) / self.deviation, []
        for index, block in enumerate(self.blocks):
            h = F.max_pool2d(h, 2) if index else h
            for weight, bias in block:
                h = F.relu(F.conv2d(h, weight, bias, padding=1))
            found.append(F.normalize(h, eps=1e-6))
        return found

    def __call__(self, image: Tensor, target: Tensor) -> Tensor:
        """Return the distance between batches (batch, 1, row, column) of values in about [0, 1]."""
        return torch.stack(list(map(F.mse_loss, self.features(image), self.features(target)))).sum()
