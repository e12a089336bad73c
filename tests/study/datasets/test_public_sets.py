import numpy as np
import pytest

from frequencyct.physics.embedding import crop
from frequencyct.scan import InputError
from frequencyct.study.datasets.downloads import planned, size_report, try_missing
from frequencyct.study.datasets.lodopab import Lodopab
from frequencyct.study.datasets.mayo_2016 import Mayo2016
from frequencyct.study.datasets.series import IdcSeries
from frequencyct.study.datasets.two_detect import TwoDetect

MIDDLE = np.s_[..., 20:44, 20:44]


def prepare(dataset, site, index=0):
    return dataset.prepare(dataset.cases(site)[index], site)


def test_slices_are_chosen_by_position_and_a_gap_parts_neighbours(pin, write_table, s3_site):
    row, full, _ = pin("P", z_mm=[14, 12, 10, 8, 6, 4, 0])
    dataset = IdcSeries(source="lidc-idri", table=write_table([row]), slices=2)
    prepared = prepare(dataset, s3_site)
    assert (prepared.scan.numbers, prepared.scored) == ((0, 2, 3, 5, 6, 7), (2, 6))
    expected = np.array(full.hu)[[6, 5, 4, 2, 1, 0]]
    np.testing.assert_array_equal(prepared.reference[MIDDLE], expected[MIDDLE])
    assert prepared.scan.noise is None


def test_a_supplied_low_dose_is_paired_with_its_full_dose(pin, write_table, s3_site):
    row, full, low = pin("P", count=3)
    dataset = IdcSeries(source="mayo-2020-pairs", table=write_table([row]), slices=1, neighbours=0)
    scan, reference, scored, field, _ = prepare(dataset, s3_site)
    assert (dataset.cases(s3_site)[0].dose, scored, field) == (0.25, (1,), (64, 64))
    np.testing.assert_array_equal(crop(reference, field)[0], full.hu[1])
    np.testing.assert_allclose(crop(scan.in_units(scan.image), field)[0], low.hu[1], atol=0.01)


def test_pins_that_do_not_fit_the_series_are_refused(pin, write_table, s3_site):
    (row, *_), (other, *_) = pin("P", count=2), pin("Q", count=2, z_mm=[1, 3])
    low_dose = {key: value for key, value in other.items() if key.startswith("low_dose")}
    for change, cause in (
        ({"instances": 3}, "has 2 DICOM files, not the 3 pinned"),
        ({"series_uid": other["series_uid"]}, "is not the series"),
        ({"idc_series_uuid": "00000000-0000-0000-0000-000000000000"}, "has no series"),
        (low_dose, "differ in position"),
    ):
        with pytest.raises(InputError, match=cause):
            prepare(IdcSeries(source="mayo-2020-pairs", table=write_table([row | change])), s3_site)


def test_a_series_can_be_fetched_by_hand(pin, write_table, site):
    row, full, _ = pin("P", count=3)
    dataset = IdcSeries(source="ctspine1k", table=write_table([row]), slices=1, neighbours=0)
    folder = site.cache / "by-hand" / row["idc_series_uuid"]
    with pytest.raises(InputError, match="by hand") as failure:
        prepare(dataset, site)
    assert str(folder) in str(failure.value)
    full.write(folder)
    np.testing.assert_array_equal(prepare(dataset, site).reference[0][MIDDLE], full.hu[1][MIDDLE])


@pytest.fixture
def mayo_table(write_table):
    return write_table([dict(split="test", patient=p, instances=6) for p in ("L067", "L096")])


def test_mayo_2016_is_missing_until_its_link_answers(mayo_2016, mayo_table, host, site):
    datasets = {"mayo": Mayo2016(source="mayo-2016", table=mayo_table, slices=1)}
    host.faults["/signed"].append("html")
    assert "still missing" in try_missing(datasets, site)
    assert "has not been downloaded" in size_report(datasets, site)
    assert not planned(datasets, site)
    assert "now part of the study" in try_missing(datasets, site)
    assert len(planned(datasets, site)) == 2
    host.files.clear()
    prepared = prepare(datasets["mayo"], site, 1)
    assert (prepared.scan.numbers, prepared.scored) == ((2, 3, 4), (3,))
    expected = np.array(mayo_2016["L096"].hu[2:5])
    np.testing.assert_array_equal(prepared.reference[MIDDLE], expected[MIDDLE])


def test_mayo_2016_from_an_archive_asks_no_host(mayo_2016, mayo_table, host, site, tmp_path):
    archive = tmp_path / "my copy.zip"
    archive.write_bytes(host.files["/signed"])
    dataset = Mayo2016(source="mayo-2016", table=mayo_table, archive=archive, slices=6)
    assert dataset.missing(site) is None
    expected = np.array(mayo_2016["L067"].hu)
    np.testing.assert_array_equal(prepare(dataset, site).reference[MIDDLE], expected[MIDDLE])
    assert not host.requests
    archive.write_bytes(host.files["/signed"][:-100])
    with pytest.raises(InputError, match=r"my copy\.zip: not a sound zip"):
        prepare(dataset, site)


def test_lodopab_reconstructs_to_its_ground_truth_corners_included(lodopab, site):
    dataset = Lodopab(source="lodopab", patients={"test": 2}, slices=1)
    scan, reference, _, field, _ = prepare(dataset, site, 1)
    assert (scan.mu_water, scan.noise.photons, field) == (None, 4096, (362, 362))
    np.testing.assert_allclose(reference[0, 75:-75, 75:-75], lodopab.T * 0.08135858, rtol=1e-5)
    image = scan.reconstruction()
    assert np.corrcoef(image.ravel(), reference.ravel())[0, 1] > 0.995
    assert np.median(image[reference > 0]) == pytest.approx(0.02, rel=0.01)
    fetched = [path.name[9:] for path in sorted(site.cache.rglob("[!.]*.hdf5"))]
    assert fetched == ["ground_truth_test_001.hdf5", "observation_test_001.hdf5"]


def test_2detect_scores_mode_1_against_mode_2_on_either_detector(two_detect, write_table, site):
    rows = [dict(split="test", patient=f"s{n}", first_slice=n, last_slice=n) for n in (1, 4531)]
    dataset = TwoDetect(source="2detect", table=write_table(rows), binning=8, view_step=30)
    for index in (0, 1):
        scan, (reference,), *_ = prepare(dataset, site, index)
        axis = (np.arange(256) - 127.5) * scan.geometry.pixel_mm
        inside = np.hypot(axis[:, None], axis - 20) < 13
        assert reference[inside].mean() == pytest.approx(0.02, rel=0.01)
        assert scan.reconstruction()[0][inside].std() > 3 * reference[inside].std()
        assert np.median(scan.noise.photons) == pytest.approx(8 * 200, rel=0.15)
        # Over a full turn the shadow's centre averages to the channel of the axis.
        shadow = scan.sinogram[0].mean(0)
        centre = shadow @ np.arange(len(shadow)) / shadow.sum()
        assert centre == pytest.approx(scan.geometry.axis_channel, abs=0.12)
