"""From what a method returns to the image that a user gets."""

import numpy as np

from frequencyct.physics.embedding import blank, crop, mark_padding, mend_edges
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan


def finish(scan: Scan, attenuation: Array) -> Array:
    """Return one slice's result (row, column) in the scan's units, on the scan's grid.

    Where the scan was made of an image, the method's change is carried over to that image, so a
    method that changes nothing returns it without a rounding error. Pixels that hold no
    measurement keep their value, and the body keeps its mean.
    """
    image = scan.in_units(attenuation)
    if scan.originals is None:
        return image
    (stored,), (declared,) = scan.originals.hu, scan.originals.padding
    marked = mark_padding(stored, declared)
    change = crop(image - scan.in_units(scan.reconstruction()[0]), stored.shape)
    change[blank(marked)] = 0
    crop(image, stored.shape)[:] = np.where(declared, stored, mend_edges(marked, marked + change))
    return image


def unchanged(scan: Scan, device: str = "cpu") -> Array:
    """Return what `finish` gives for a method that changes nothing."""
    image = scan.in_units(scan.reconstruction(device)[0])
    if scan.originals is not None:
        crop(image, scan.originals.hu.shape[1:])[:] = scan.originals.hu[0]
    return image


def mixed(before: Array, after: Array, strength: float) -> Array:
    """Apply this share of the change from `before` to `after`."""
    return after if strength == 1 else before + np.float32(strength) * (after - before)
