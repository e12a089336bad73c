import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from frequencyct.evaluation.spots import false_spots

ROWS, COLUMNS = np.indices((128, 128))
ANATOMY = np.where(np.hypot(ROWS - 64, COLUMNS - 64) < 30, 45.0, -100.0)
ANATOMY[:20] = -1000


def spots(contrast, pixel_mm, *places):
    """Discs of 1.4 mm, drawn on a finer grid."""
    y, x = (np.indices((640, 640)) - 2) / 5
    discs = sum(np.hypot(y - row, x - column) < 0.7 / pixel_mm for row, column in places)
    return contrast * discs.reshape(128, 5, 128, 5).mean((1, 3))


@pytest.mark.parametrize("pixel_mm", [0.4, 0.7, 1.0])
def test_each_invented_spot_in_soft_tissue_counts_once(pixel_mm):
    places = (64, 64), (64, 90), (110, 30)  # In an organ, near its rim, and in fat.
    images = [ANATOMY + spots(contrast, pixel_mm, *places) for contrast in (80, 400, 40, -200)]
    images.append(ANATOMY + spots(200, pixel_mm, (8, 60)))  # In air.
    assert false_spots(images, ANATOMY, pixel_mm) == [3, 3, 0, 0, 0]


def test_real_spots_blurred_edges_and_lost_dark_detail_are_not_false():
    reference = ANATOMY + spots(150, 0.7, (64, 64)) + spots(-150, 0.7, (50, 60))
    images = [reference, gaussian_filter(reference, 2), ANATOMY, reference + 100]
    assert false_spots(images, reference, 0.7) == [0, 0, 0, 0]


@pytest.mark.parametrize("pixel_mm", [0.7, 4.0])
def test_more_noise_gives_more_spots_whatever_the_pixels_size(pixel_mm):
    noise = np.random.default_rng(0).standard_normal(ANATOMY.shape)
    faint, *counts = false_spots(
        [ANATOMY + hu * noise for hu in (8, 40, 80, 300)], ANATOMY, pixel_mm
    )
    assert faint == 0 < counts[0] < counts[1] < counts[2]
