"""What a run tells of its result, in its last lines and in its report."""

import base64
import io
import json
import re
import shutil

import nibabel
import numpy as np
import pytest
from inputs import GEOMETRY, IDENTIFIER, NAME, ct_dataset, noisy_projections, read_output
from PIL import Image
from scipy.ndimage import gaussian_filter

import frequencyct
from frequencyct.cli import main
from frequencyct.physics.geometry import covering_geometry
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses
from frequencyct.physics.units import to_hu

CLEAN = to_hu(draw_ellipses(TORSO, GEOMETRY))
NOISY = np.random.default_rng(0).normal([CLEAN] * 4, 10).round()


class Blur(frequencyct.Method):
    domain = "image"

    def apply(self, state, scan):
        return gaussian_filter(scan.reconstruction(), (0, 2, 2))


@pytest.fixture
def series(tmp_path):
    """Four slices from foot to head, the last one marked, in a folder named for a patient."""
    (folder := tmp_path / NAME).mkdir()
    for index, hu in enumerate(NOISY):
        dataset = ct_dataset(hu + 50 * (index == 3), 8 * index, WindowCenter=20, WindowWidth=300)
        dataset.save_as(folder / f"{IDENTIFIER}-{index}.dcm", enforce_file_format=True)
    return folder


def pictures(page):
    planes = json.loads(re.search(r"const planes = (.*);", page)[1])
    return {plane["name"]: plane["pictures"] for plane in planes}


def grey(address):
    return np.array(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))), float)


def test_a_run_ends_with_its_evidence(tmp_path, capsys):
    fine = to_hu(draw_ellipses(TORSO, covering_geometry(160, TORSO_FIELD_MM / 160)))
    noisy = np.random.default_rng(0).normal(fine, 30)
    nibabel.save(nibabel.Nifti1Image(noisy.T, np.eye(4)), tmp_path / "in.nii")
    assert (
        main(["denoise", str(tmp_path / "in.nii"), str(tmp_path / "a.nii"), "--set=steps=99"]) == 0
    )
    noise, shift, structure, repairs, _ = capsys.readouterr().err.strip().splitlines()[-5:]
    before, after = map(
        float, re.fullmatch(r"noise: (.*) HU before, (.*) HU after", noise).groups()
    )
    assert before == pytest.approx(30, rel=0.1) and after < 0.7 * before
    assert abs(float(re.fullmatch(r"shift in mean value: (.*) HU", shift)[1])) < 1
    assert "(low;" in structure and repairs == "repairs: none"


def test_a_blur_is_a_warning_and_is_measured_in_the_inputs_unit(tmp_path, caplog):
    nibabel.save(nibabel.Nifti1Image((NOISY.T + 1500) / 1000, np.eye(4)), tmp_path / "in.nii")
    evidence = frequencyct.denoise_file(tmp_path / "in.nii", tmp_path / "a.nii", Blur)
    assert evidence.noise_before == pytest.approx(0.01, rel=0.15) and not evidence.unit
    assert sorted(evidence.flagged) == [0, 1, 2, 3]
    assert "HIGH in 4 of 4 slices" in caplog.text


def test_the_report_shows_the_result_in_the_headers_window_and_names_nobody(series, tmp_path):
    output, report = tmp_path / f"{IDENTIFIER}.nii", tmp_path / "a.html"
    frequencyct.denoise_file(series, output, Blur, report=report)
    page = report.read_text("utf-8")
    charts = b"".join(map(base64.b64decode, re.findall(r"svg\+xml;base64,([^\"]*)", page)))
    assert b"<svg" in charts
    for secret in *NAME.split("^"), IDENTIFIER, "1.2.3", tmp_path.name:
        assert secret not in page and secret.encode() not in charts
    assert not re.findall(r"(?:src|href)=\"(?!data:)", page)
    planes = pictures(page)
    assert list(planes) == ["Axial", "Coronal", "Sagittal"]
    for name, hu in ("before", NOISY[1]), ("after", read_output(output)[1]):
        expected = 255 * ((hu + 130) / 300).clip(0, 1)
        np.testing.assert_allclose(grey(planes["Axial"][1][name]), expected, atol=1.5)
    for name in "Coronal", "Sagittal":
        assert grey(planes[name][0]["before"]).mean(1).argmax() == 0  # The head is at the top.


def test_projections_are_scored_on_views_that_the_method_has_not_seen(tmp_path):
    source, report = noisy_projections(tmp_path / "in.h5", 2), tmp_path / "a.html"
    frequencyct.denoise_file(source, tmp_path / "a.h5", "fbp", report=report)
    page = report.read_text("utf-8")
    gains = [float(gain) for gain in re.findall(r'"number">([-+][\d.]+)', page)]
    assert gains[0] == gains[2] == 0 < gains[1] and "on 60 views of slice 1" in page


def test_an_empty_volume_still_gets_a_report(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.full((40, 40), -1000.0), np.eye(4)), tmp_path / "in.nii")
    frequencyct.denoise_file(tmp_path / "in.nii", tmp_path / "a.nii", report=tmp_path / "a.html")
    assert "no slice shows an object" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
def test_the_reports_controls_work_in_a_browser(series, tmp_path):
    from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService, Keys

    frequencyct.denoise_file(series, tmp_path / "a.nii", Blur, report=tmp_path / "a.html")
    options = ChromeOptions()
    for flag in "headless", "no-sandbox", "window-size=1200,1000", "disable-component-update":
        options.add_argument(f"--{flag}")
    with Chrome(options, ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((tmp_path / "a.html").as_uri())
        frames, seen = browser.find_elements("class name", "frame"), [None] * 3

        def changed():
            before, seen[:] = seen[:], [frame.screenshot_as_png for frame in frames]
            return [old != new for old, new in zip(before, seen, strict=True)]

        def press(name, key):
            browser.find_element("name", name).send_keys(key)

        changed()
        press("wipe", Keys.HOME)
        assert changed() == [False, True, False]
        for name, key in ("position", Keys.HOME), ("zoom", 6 * Keys.RIGHT):
            press(name, key)
            assert all(changed())
        ActionChains(browser).drag_and_drop_by_offset(frames[0], 80, 40).perform()
        assert all(changed())
        press("plane", Keys.RIGHT)
        assert all(changed()) and browser.find_element("name", "place").text == "Row 32"
        assert not browser.get_log("browser")
