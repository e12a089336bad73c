"""FrequencyCT's own pseudo-samples, for the figures that explain it."""

from typing import Any

import torch

from frequencyct.methods.frequencyct.banks import Banks, make_banks
from frequencyct.methods.frequencyct.settings import FrequencyCtSettings
from frequencyct.scan import Scan


def example_banks(scan: Scan, recipe: dict[str, Any], **changes: Any) -> Banks:
    settings = FrequencyCtSettings(**recipe["settings"] | changes)
    return make_banks(scan, settings, torch.Generator().manual_seed(recipe["seed"]))
