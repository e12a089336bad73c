"""Averaging a spectrum over rings of equal frequency."""

import numpy as np
from torch import Tensor


def ring_means(power: Tensor, ring: Tensor, rings: int) -> np.ndarray:
    """Return the mean power in each of the first `rings` rings, given each coefficient's ring.

    The sums are made on the host, because a GPU would add in another order on every run.
    """
    which, weights = (x.flatten().numpy(force=True) for x in (ring, power))
    totals, counts = np.bincount(which, weights, rings), np.bincount(which, minlength=rings)
    return (totals / counts.clip(min=1))[:rings]
