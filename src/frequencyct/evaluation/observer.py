"""A channelised Hotelling observer, for a lesion of known shape at a known place.

Each site is imaged with its lesion and without, under independent noise. The observer is given
the difference, so it knows the anatomy as that method renders it, and only noise limits it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import eval_laguerre
from scipy.stats import bootstrap

CHANNELS, FOLDS = 10, 5


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


def laguerre_gauss(side: int, width: float) -> np.ndarray:
    """Return Laguerre-Gauss channels (channel, row, column), centred on a square patch.

    `side` and `width` are in pixels.
    """
    offsets = np.arange(side) - (side - 1) / 2
    reach = 2 * np.pi * (offsets[:, None] ** 2 + offsets**2) / width**2
    return (
        np.stack([np.exp(-reach / 2) * eval_laguerre(n, reach) for n in range(CHANNELS)]) / width**2
    )


def held_out_scores(differences: np.ndarray) -> np.ndarray:
    """Score channel outputs (site, draw, channel), each with a template fitted to other sites."""
    scores, fold = np.empty(differences.shape[:2]), np.arange(len(differences)) % FOLDS
    for held in range(FOLDS):
        training = differences[fold != held].reshape(-1, differences.shape[-1])
        template = np.linalg.pinv(np.cov(training.T), hermitian=True) @ training.mean(0)
        scores[fold == held] = differences[fold == held] @ template / (training @ template).std()
    return scores


def detectability(scores: np.ndarray) -> float:
    """Return the detectability index d′ of a single image.

    The scores come from differences of two images, which have twice the variance of one.
    """
    return float(np.sqrt(2) * scores.mean() / scores.std(ddof=1))


def over_sites(statistic: Callable[..., float], *values: np.ndarray) -> Interval:
    """Return a statistic of arrays (site, ...) with its bootstrap interval.

    The bootstrap resamples the same sites from every array.
    """
    resampled = bootstrap(
        (np.arange(len(values[0])),),
        lambda sites: statistic(*(array[sites] for array in values)),
        n_resamples=2000,
        vectorized=False,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return Interval(float(statistic(*values)), *map(float, resampled.confidence_interval))
