"""FrequencyCT's own pseudo-samples, for the figures that explain it."""

from typing import Any

import torch

from frequencyct.methods.frequencyct import Banks, FrequencyCtSettings, make_banks
from frequencyct.physics.geometry import Array


def example_banks(sinogram: Array, recipe: dict[str, Any], **changes: Any) -> Banks:
    settings = FrequencyCtSettings(**recipe["settings"] | changes)
    return make_banks(
        torch.tensor(sinogram), settings, torch.Generator().manual_seed(recipe["seed"])
    )
