"""Offset axes, short scans, arcs and objects wider than the detector, from file to image."""

import numpy as np
import pytest
from discs import (
    CHANNELS,
    FULL,
    HALF,
    assert_right,
    counts,
    exchange,
    line_integrals,
    over_truth,
    parallel,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import read_output
from scipy.ndimage import gaussian_filter

from frequencyct import denoise, open_input, read_scan
from frequencyct.physics.projection.backends import projector


def fan_scan(folder, degrees, detector, centre=63.5, scale=1.0, photons=4e4):
    """Open a scan whose source is 200 pixels from the axis. Also return its clean sinogram."""
    spread = (np.arange(CHANNELS) - centre) / 200
    fan = spread if detector == "arc" else np.arctan(spread)
    clean = line_integrals(np.radians(degrees)[:, None] - fan, 200 * np.sin(fan), scale)
    np.save(folder / "a.npy", np.random.default_rng(0).poisson(photons * np.exp(-clean)))
    (folder / "a.yaml").write_text(
        f"beam: fan\ndetector: {detector}\nvalues: counts\nflat: {photons}\nchannel_mm: 2\n"
        f"source_axis_mm: 200\nsource_detector_mm: 400\nangles_deg: {degrees.tolist()}"
    )
    return open_input(folder / "a.npy", geometry=folder / "a.yaml"), clean


@settings(max_examples=10)
@given(
    detector=st.sampled_from(["flat", "arc"]),
    views=st.integers(243, 400),
    start=st.floats(-400, 400),
    way=st.sampled_from([1, -1]),
    centre=st.floats(58, 69),
)
def test_any_fan_from_a_short_scan_to_a_full_turn(
    tmp_path_factory, detector, views, start, way, centre
):
    source, _ = fan_scan(
        tmp_path_factory.mktemp("fan"), start + way * FULL[:views], detector, centre
    )
    assert source.geometry.axis_channel == pytest.approx(centre, abs=0.2)
    assert_right(source.scan([0]).reconstruction()[0])


@pytest.mark.parametrize("centre", [9.3, 37, 110.6])
def test_an_offset_axis_gives_the_whole_field(tmp_path, centre):
    path = exchange(tmp_path / "a.h5", counts(parallel(FULL, centre, 1.9)), FULL)
    fan, _ = fan_scan(tmp_path, FULL, "arc", centre, 1.9)
    for source in open_input(path), fan:
        assert source.geometry.axis_channel == pytest.approx(centre, abs=0.2)
        assert source.shape[0] == pytest.approx(2 * max(centre, 127 - centre) + 1, abs=1.5)
        assert source.pixel_mm == 1 and not source.geometry.overhang
        assert_right(source.scan([0]).reconstruction()[0], 1.9, spread=0.08)


@pytest.mark.parametrize("scale", [1.55, 2.2, 4])
@pytest.mark.parametrize("degrees", [HALF, FULL], ids=["half", "full"])
def test_an_object_wider_than_the_detector_is_flat(tmp_path, run, capfd, scale, degrees):
    path = exchange(tmp_path / "a.h5", counts(parallel(degrees, 64, scale)), degrees)
    (image,) = read_output(run(path, tmp_path / "out.h5", "--centre", "64"))
    assert "values are offset" in capfd.readouterr().err
    ratio = over_truth(gaussian_filter(image, 0.8), scale)
    assert ratio.std() < 0.1 * ratio.mean()


@pytest.mark.parametrize(
    "degrees", [HALF[::2].repeat(5), np.r_[FULL, FULL + 360], np.arange(300) * 111.246]
)
def test_repeated_and_golden_angles_as_a_stage_reads_them_back(tmp_path, degrees):
    degrees = degrees + np.random.default_rng(0).normal(0, 0.003, len(degrees))
    source = open_input(exchange(tmp_path / "a.h5", counts(parallel(degrees)), degrees))
    assert_right(source.scan([0]).reconstruction()[0])


KINDS = {
    "arc": (FULL, "arc", 63.5, 1),
    "short": (FULL[:250], "flat", 63.5, 1),
    "offset": (FULL, "flat", 25, 1.8),
    "wider": (FULL, "arc", 63.5, 2),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("method", "changes"),
    [("pwls-tv", {}), pytest.param("dual-domain", {"steps": 150}, marks=pytest.mark.slow)],
)
def test_methods_that_fit_the_rays_improve_on_fbp(tmp_path, kind, method, changes):
    source, clean = fan_scan(tmp_path, *KINDS[kind], photons=2e3)
    scan, truth = source.scan([0]), projector(source.geometry).fbp(clean)
    before, after = scan.reconstruction()[0], denoise(scan, method, changes).image[0]
    assert np.linalg.norm(after - truth) < 0.7 * np.linalg.norm(before - truth)


def test_a_scan_file_keeps_the_arc_and_the_overhang(tmp_path, run):
    source, _ = fan_scan(tmp_path, *KINDS["wider"])
    options = "--geometry", tmp_path / "a.yaml", "--sinogram", tmp_path / "rays.h5"
    run(tmp_path / "a.npy", tmp_path / "out.h5", *options, method="sinogram-gaussian")
    assert read_scan(tmp_path / "rays.h5").geometry == source.geometry
    assert source.geometry.detector == "arc" and source.geometry.overhang
