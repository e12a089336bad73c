from scipy.ndimage import gaussian_filter

from frequencyct.physics.geometry import Array


def background(data: Array) -> Array:
    """Return the smooth part of a sinogram or an image, which holds almost none of its noise."""
    return gaussian_filter(data, 3.0)
