"""What ZS-N2N shares with Noise2Detail and LoTA-N2N: its half-size pair, loss and schedule."""

from torch import Tensor, nn
from torch.nn.functional import mse_loss

from frequencyct.methods.shared.training import ADAM_BETAS, WHOLE

ZS_N2N_PUBLISHED = dict(
    scaling="range",
    channels=48,
    steps=2000,
    batch=1,
    patch=WHOLE,
    learning_rate=1e-3,
    schedule="halving",
    halvings=(0.5,),
    betas=ADAM_BETAS,
)


def diagonal_halves(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return two half-size images, which hold the means of each 2×2 cell's two diagonals."""
    top, bottom = x[..., 0::2, :], x[..., 1::2, :]
    return (top[..., 1::2] + bottom[..., 0::2]) / 2, (top[..., 0::2] + bottom[..., 1::2]) / 2


def diagonal_loss(network: nn.Module, given: Tensor, target: Tensor) -> Tensor:
    """Return ZS-N2N's loss, which adds a residual term to a consistency term.

    In the first, each diagonal half of `given` predicts the other half of `target`. The second
    requires that halving and then denoising agrees with denoising and then halving.
    """
    first, second = map(network, diagonal_halves(given))
    target_1, target_2 = diagonal_halves(target)
    whole_1, whole_2 = diagonal_halves(network(given))
    residual = mse_loss(first, target_2) + mse_loss(second, target_1)
    return (residual + mse_loss(first, whole_1) + mse_loss(second, whole_2)) / 2
