"""Scoring a measured scan, which has no reference, against some of its own views."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from frequencyct.physics.blurs import blurred
from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.scan import InputError, Scan

_FEWEST_VIEWS = 16


def _views(scan: Scan, which: slice) -> Scan:
    noise = scan.noise
    if noise and np.shape(noise.photons)[-2:-1] == (scan.geometry.views,):
        photons = np.asarray(noise.photons)[..., which, :]
        noise = NoiseModel(photons, noise.electronic_variance, noise.spectrum)
    geometry = replace(scan.geometry, angles_deg=scan.geometry.angles_deg[which])
    return replace(scan, sinogram=scan.sinogram[:, which], geometry=geometry, noise=noise)


def gaussian_rivals(plain: Array) -> Iterator[Array]:
    """Yield Gaussian blurs of an image, of which the best is the rival that a method must beat."""
    return (blurred(plain, width) for width in np.geomspace(0.3, 5, 24))


def hold_out(scan: Scan, every: int) -> tuple[Scan, Array]:
    """Return a scan of one view in `every`, and the FBP of all the others in the scan's units.

    The two have independent noise. So an image's mean squared error against that FBP is its true
    error plus a constant, and ranks methods as the true error would. With few views, the two parts
    have opposite streaks, which then count twice: that favours a method that blurs them.
    """
    if scan.image is not None:
        raise InputError("views can be held out of projections only, not of images")
    if not 2 <= every <= scan.geometry.views / _FEWEST_VIEWS:
        raise InputError(
            f"one view in {every} of {scan.geometry.views} cannot be kept: at least "
            f"{_FEWEST_VIEWS} must be kept, and as many held out"
        )
    kept, *others = (_views(scan, slice(first, None, every)) for first in range(every))
    return kept, scan.in_units(np.mean([part.reconstruction() for part in others], 0))
