"""Frames as scanners record them: faults are repaired and counted, and clean scans left alone."""

import numpy as np
import pytest
from discs import (
    CENTRE,
    CHANNELS,
    DARK,
    FULL,
    HALF,
    assert_right,
    counts,
    exchange,
    fields,
    over_truth,
    parallel,
)
from hypothesis import given
from hypothesis import strategies as st
from inputs import read_output
from scipy.ndimage import maximum_filter

from frequencyct import open_input
from frequencyct.physics.preprocess.detector import row_of_counts, row_of_line_integrals
from frequencyct.physics.preprocess.repairs import Repairs

CLEAN = counts(parallel())


@pytest.fixture
def reconstructed(tmp_path, run, capfd):
    """Runs FBP on frames, and returns the images and what the command said."""

    def reconstruct(data, *options, **parts):
        scan = exchange(tmp_path / "in.h5", data, **parts)
        images = read_output(run(scan, tmp_path / "out.h5", "--overwrite", *options))
        return images, capfd.readouterr().err

    return reconstruct


def changed(array, where, value):
    array = array.copy()
    array[where] = value
    return array


def test_a_clean_scan_needs_no_word(reconstructed):
    images, said = reconstructed(CLEAN)
    assert_right(images[0])
    assert said == ""


FLATS, DARKS = fields()
SPOTS = np.random.default_rng(3).random(CLEAN.shape) < 0.001
FAULTS = {
    "lit darks": (CLEAN, dict(darks=changed(DARKS, slice(4), FLATS[:4])), "4 bad darks"),
    "a lost dark": (CLEAN, dict(darks=changed(DARKS, 0, 0)), "1 bad dark "),
    "a shut flat": (CLEAN, dict(flats=changed(FLATS, slice(2), DARKS[:2])), "2 bad flats"),
    "the sample in a flat": (CLEAN, dict(flats=changed(FLATS, 5, CLEAN[0])), "1 bad flat "),
    "a dim flat": (CLEAN, dict(flats=changed(FLATS, 3, 0.7 * FLATS[3])), "1 bad flat "),
    "a saturated flat": (CLEAN, dict(flats=changed(FLATS, 1, 65535)), "1 bad flat "),
    "a NaN flat": (CLEAN, dict(flats=changed(FLATS, 1, np.nan)), "1 bad flat "),
    "a zinger in a flat": (CLEAN, dict(flats=changed(FLATS, (2, 0, 70), 4e5)), ""),
    "a zinger in a dark": (CLEAN, dict(darks=changed(DARKS, (2, 0, 70), 3e4)), ""),
    "a zinger in the one flat": (
        CLEAN,
        dict(flats=changed(FLATS.mean(0), (0, 70), 65535)),
        "200 dead",
    ),
    "zingers": (changed(CLEAN, SPOTS, 65535), {}, "zinger pixels"),
    "wide zingers": (changed(CLEAN, maximum_filter(SPOTS, (2, 1, 6)), 2e5), {}, "zinger pixels"),
    "dropouts": (changed(CLEAN, SPOTS, 0), {}, f"{SPOTS.sum()} dead"),
    "NaN": (changed(CLEAN, SPOTS, np.nan), {}, f"{SPOTS.sum()} dead"),
    "infinities": (changed(CLEAN, SPOTS, np.inf), {}, f"{SPOTS.sum()} dead"),
    "a blank frame": (changed(CLEAN, 77, 0), {}, "1 blank or blocked view "),
    "a NaN frame": (changed(CLEAN, 0, np.nan), {}, "1 blank or blocked view "),
    "a saturated frame": (changed(CLEAN, 199, 65535), {}, "1 blank or blocked view "),
    "a flat among the views": (changed(CLEAN, 50, FLATS[0]), {}, "1 blank or blocked view "),
    "dim frames": (changed(CLEAN, slice(9, 11), CLEAN[9:11] / 2), {}, "2 blank or blocked"),
}


@pytest.mark.parametrize(("data", "parts", "count"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_repaired_and_counted(reconstructed, data, parts, count):
    images, said = reconstructed(data, **parts)
    assert_right(images[0])
    assert count in said and said.count("\n") == bool(count)


@given(
    first=st.integers(0, 180), sweep=st.sampled_from([0.1, 3, 6]), depth=st.sampled_from([5, 20])
)
def test_a_post_is_left_out_as_it_sweeps_across(first, sweep, depth):
    view = np.arange(200)[:, None] - first - sweep * np.arange(CHANNELS) / CHANNELS
    hidden = (view >= 0) & (view < 13)
    row = row_of_counts(counts(parallel()[:, 0] + depth * hidden), FLATS[:, 0], DARKS[:, 0])
    assert row.spoilt[hidden.mean(1) > 0.1].all() and not row.spoilt[~hidden.any(1)].any()


def test_blocked_views_leave_a_gap_that_is_named_or_refused(reconstructed, refusal, tmp_path):
    images, said = reconstructed(changed(CLEAN, slice(80, 97), DARK + 3))
    assert_right(images[0], spread=0.09)
    assert "17 blank or blocked views left out" in said and "no view covers 15°" in said
    wide = exchange(tmp_path / "wide.h5", changed(CLEAN, slice(80, 140), DARK))
    assert "54° unmeasured" in refusal(wide)


def test_a_plate_seen_edge_on_is_no_post():
    thickness = 0.12 / np.maximum(np.abs(np.cos(np.radians(HALF))), 0.05)
    assert not row_of_line_integrals(parallel()[:, 0] + thickness[:, None]).spoilt.any()


def test_the_centre_comes_from_the_few_rows_that_hold_the_sample(tmp_path, refusal, reconstructed):
    rows = np.arange(40)[:, None]
    data, (flats, darks) = counts(parallel() * ((rows == 5) | (rows == 6))), fields(40)
    data[:, 36:], flats[:, 36:] = darks[0, 36:], darks[:, 36:]  # The beam is collimated.
    images, said = reconstructed(data, flats=flats)
    assert_right(images[5])
    assert not images[36:].any() and "4 rows without beam" in said
    empty = exchange(tmp_path / "empty.h5", data[:, 8:30])
    assert "no row shows an object" in refusal(empty)
    assert open_input(empty, centre=CENTRE).geometry.axis_channel == CENTRE


def test_the_centre_of_a_small_sample_far_off_the_middle(tmp_path):
    path = exchange(tmp_path / "a.h5", counts(parallel(centre=37.5, scale=0.7)))
    assert open_input(path).geometry.axis_channel == pytest.approx(37.5, abs=0.3)


def test_a_detector_of_a_few_channels(tmp_path):
    data, flats, darks = (x[..., 52:78] for x in (counts(parallel(scale=0.22)), FLATS, DARKS))
    source = open_input(exchange(tmp_path / "a.h5", data, HALF, flats, darks))
    assert source.geometry.axis_channel == pytest.approx(13, abs=0.3)


def test_stripes_are_noticed_and_removed_on_request(reconstructed):
    striped = counts(parallel() + np.random.default_rng(4).normal(0, 0.015, CHANNELS))
    images, said = reconstructed(striped)
    assert over_truth(images[0]).std() > 0.06 and "--remove-stripes" in said
    images, said = reconstructed(striped, "--remove-stripes")
    assert_right(images[0], spread=0.05)
    assert said == ""


def test_a_half_turn_that_is_called_a_full_one_gets_a_caution(reconstructed):
    rods = [(x, y, 6, 0.05) for x, y in ((30, 5), (-10, 25), (-5, -35))]
    _, said = reconstructed(counts(parallel(discs=rods)), "--centre", "65", degrees=FULL[::2])
    assert "opposite rays disagree" in said


@pytest.mark.parametrize("views", [90, 200, 600])
@pytest.mark.parametrize("sign", [1, -1], ids=["wires", "pores"])
def test_thin_wires_are_not_repaired(tmp_path, views, sign):
    spots = np.random.default_rng(5).uniform(-35, 35, (7, 2))
    discs = [(0, 0, 55, 0.01)] * (sign < 0) + [
        (x, y, 0.6, 0.8 if sign > 0 else -0.01) for x, y in spots
    ]
    degrees = np.arange(views) * 180 / views
    data = counts(np.mean([parallel(degrees, CENTRE + d, discs=discs) for d in (-0.3, 0, 0.3)], 0))
    scan = open_input(exchange(tmp_path / "a.h5", data, degrees), centre=CENTRE).scan([0])
    assert scan.repairs == (Repairs(),)
    plain = -np.log((data[:, 0] - DARKS.mean(0)) / (FLATS.mean(0) - DARKS.mean(0)))
    np.testing.assert_allclose(scan.sinogram[0], plain, atol=1e-4)
