"""FrequencyCT's settings. Its authors state none of their values, so all are ours."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from frequencyct.methods.shared.training import Training

Bank = Literal["mask", "noise"]


class FrequencyCtSettings(Training):
    anchor_level: PositiveFloat = 1.4
    """The anchor ends where the spectrum's power falls to this multiple of the noise floor."""
    anchor_scale: NonNegativeFloat = 1.0
    """A factor on the anchor's radius. Zero leaves no anchor."""
    anchor_jitter: float = Field(0.1, ge=0, le=1)
    """Each sample's anchor radius varies at random by up to this fraction."""
    samples: PositiveInt = 4
    """The number of pseudo-samples in each bank, which the authors call n."""
    mask_density: float = Field(0.5, ge=0, le=1)
    modulation: float = Field(0.5, ge=0, le=1)
    """The noise bank multiplies each amplitude by a random factor within this distance of one."""
    keep_phase: bool = True
    input_bank: Bank = "mask"
    target_bank: Bank = "noise"
    perturbation: Literal["fourier", "additive"] = "fourier"
    """`additive` is a control with no Fourier step: it adds white noise of each bank's variance."""
    clamp: PositiveFloat | None = 0.3
    """The truncation threshold T, as a fraction of the median line integral through the object.
    None turns truncation off."""
    layers: int = Field(4, ge=2)
    channels: PositiveInt = 16
    bias: bool = False
    zero_mean: bool = True
    linear: bool = False
    steps: NonNegativeInt = 400
    batch: PositiveInt = 6
    learning_rate: PositiveFloat = 6e-3
