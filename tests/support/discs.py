"""Analytic scans of a few discs, computed without the package, and their error after FBP."""

import h5py
import numpy as np

DISCS = [(0, 0, 44, 0.012), (17, 10, 9, 0.012), (-20, -5, 6, -0.009), (0, -25, 3, 0.02)]
"""Each disc's x, y and radius in channels, and the attenuation that it adds per channel."""
CHANNELS, CENTRE, PHOTONS, DARK = 128, 65.0, 40_000, 100
HALF, FULL = np.arange(200) * 0.9, np.arange(400) * 0.9


def line_integrals(angle, distance, scale=1.0, discs=DISCS):
    offsets = [distance / scale - x * np.cos(angle) - y * np.sin(angle) for x, y, *_ in discs]
    chords = (
        np.sqrt((r**2 - d**2).clip(0)) * mu for (*_, r, mu), d in zip(discs, offsets, strict=True)
    )
    return 2 * sum(chords)


def parallel(degrees=HALF, centre=CENTRE, scale=1.0, discs=DISCS):
    """The line integrals (view, one row, channel)."""
    distance = np.arange(CHANNELS) - centre
    return line_integrals(np.radians(degrees)[:, None], distance, scale, discs)[:, None]


def counts(sinogram, seed=0):
    return np.random.default_rng(seed).poisson(PHOTONS * np.exp(-sinogram)) + float(DARK)


def fields(rows=1):
    """Six flats and six darks."""
    shape = (6, rows, CHANNELS)
    return counts(np.zeros(shape), 1), np.random.default_rng(2).normal(DARK, 2, shape)


def exchange(path, data, degrees=HALF, flats=None, darks=None):
    usual = fields(data.shape[1])
    with h5py.File(path, "w") as file:
        file["exchange/data"] = data
        file["exchange/data_white"] = usual[0] if flats is None else flats
        file["exchange/data_dark"] = usual[1] if darks is None else darks
        if degrees is not None:
            file["exchange/theta"] = degrees
    return path


def over_truth(image, scale=1.0):
    """The image's values in the uniform part of the large disc, over their true value."""
    x = np.arange(len(image)) - (len(image) - 1) / 2
    beyond = [np.hypot(x / scale - a, -x[:, None] / scale - b) - r for a, b, r, _ in DISCS]
    uniform = (beyond[0] < -3) & (np.min(beyond[1:], 0) > 2) & (np.hypot(x, x[:, None]) < x[-4])
    return image[uniform] * scale / DISCS[0][3]


def assert_right(image, scale=1.0, spread=0.04):
    ratio = over_truth(image, scale)
    assert abs(ratio.mean() - 1) < 0.01 and ratio.std() < spread
