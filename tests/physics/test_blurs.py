import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pretend_device import pretend_gpu
from scipy import ndimage

from frequencyct.physics.blurs import averaged, bell, blurred, correlated, greatest, least
from frequencyct.physics.placement import to_device, to_host

sides, odd = st.integers(1, 40), st.sampled_from([1, 3, 5, 9, 15, 61])


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@given(sides, sides, st.floats(0, 12))
def test_a_blur_is_scipys(rows, columns, width):
    x = noise(2, rows, columns)
    np.testing.assert_allclose(
        blurred(x, width), ndimage.gaussian_filter(x, (0, width, width)), atol=1e-5
    )
    ours = correlated(x[0], bell(width), bell(1), ("wrap", "edge"))
    np.testing.assert_allclose(
        ours, ndimage.gaussian_filter(x[0], (width, 1), mode=("wrap", "nearest")), atol=1e-5
    )


@given(sides, sides, odd, odd)
def test_the_filters_over_a_box_are_scipys(rows, columns, height, width):
    x, box = noise(rows, columns), (height, width)
    np.testing.assert_allclose(averaged(x, *box), ndimage.uniform_filter(x, box), atol=1e-5)
    np.testing.assert_array_equal(greatest(x, *box), ndimage.maximum_filter(x, box, mode="nearest"))
    np.testing.assert_array_equal(
        least(x > 0, *box), ndimage.minimum_filter(x > 0, box, mode="nearest")
    )


def test_a_device_gives_the_same():
    x = noise(2, 20, 31)
    for work in (lambda y: blurred(y, 6), lambda y: greatest(y, 3, 9)):
        with pretend_gpu():
            there = to_host(work(to_device(x, "meta")))
        np.testing.assert_allclose(there, work(x), atol=1e-5)
