"""Holding a model that was fitted elsewhere to the change that a slice's noise can account for."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from frequencyct.methods.shared.restraint import NUDGE, restrained
from frequencyct.physics.embedding import project_image
from frequencyct.physics.geometry import Array
from frequencyct.physics.projection.backends import projector
from frequencyct.scan import Scan, derive_seed


def held_back(scan: Scan, result: Array, denoiser: Callable[[Scan], Array], device: str) -> Array:
    """Return a one-slice scan's denoised attenuation, less whatever may be more than noise.

    `result` is what the denoiser makes of the scan. It is run again with a little more noise.
    """
    physics, noise = projector(scan.geometry, device), scan.noise_or_estimate()
    rng, (plain,) = np.random.default_rng(derive_seed(scan.numbers)), scan.reconstruction(device)
    if scan.image is None:
        rays = noise.draw_rays(scan.sinogram[0], 1, rng)
        probe, image = physics.fbp(rays), None
    else:
        probe = noise.draw_images(scan.sinogram[0], physics, 1, rng)
        rays, image = project_image(probe, scan.geometry, device), scan.image + NUDGE * probe
    nudged = replace(scan, sinogram=scan.sinogram + NUDGE * rays, image=image)
    passed = (denoiser(nudged) - result) / NUDGE
    return plain - restrained(plain, plain - result, probe[0], probe[0] - passed)
