"""Dual-domain's settings."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from frequencyct.methods.shared.training import Training


class DualDomainSettings(Training):
    steps: NonNegativeInt = 800
    """The steps for one slice of projections. An image, which gains less from them, takes 9/16 of
    them. A fit that n slices share takes the cube root of n times as many."""
    batch: PositiveInt = 12
    learning_rate: PositiveFloat = 4e-3
    channels: PositiveInt = 16
    """The width of the network, as the number of feature maps in its first layer."""
    blocks: PositiveInt = 3
    """The number of residual blocks in the network."""
    limits: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (4.0, 1.0, 0.15)
    """For each layer, the greatest variance that a ray may keep, as a multiple of the median
    variance. The first layer is the target of training."""
    alpha: PositiveFloat = 0.5
    """The noise that is added to a training input, as a fraction of the input's own noise."""
    orientations: Annotated[int, Field(ge=1, le=8)] = 4
    """How many turns, and then mirror images, the network is trained on and averaged over."""
    iterations: NonNegativeInt = 4
    """The conjugate-gradient iterations that move the result back towards the measured rays."""
    error: PositiveFloat = 0.2
    """The error that those iterations assume of the network, as a fraction of the noise."""
    model_error: NonNegativeFloat = 0.5
    """The projector's error in a line integral, as a length of water in pixels. It is not zero,
    because a real edge does not follow the pixel grid."""
    image_error_hu: NonNegativeFloat = 1.0
    """In an image without raw data, noise that is weaker than this is mostly kept."""
