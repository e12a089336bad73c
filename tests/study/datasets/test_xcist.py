import numpy as np
import pytest

from frequencyct import denoise
from frequencyct.physics.phantoms import TORSO, draw_ellipses
from frequencyct.physics.units import to_hu
from frequencyct.study.datasets import xcist
from frequencyct.study.datasets.base import Site


def test_a_study_goes_on_without_the_extra(monkeypatch):
    monkeypatch.setattr(xcist, "find_spec", lambda _: None)
    assert "xcist extra" in xcist.Xcist(source="xcist").missing(Site())


@pytest.mark.slow
@pytest.mark.parametrize("detector", ["flat", "arc"])
def test_its_scan_shows_the_phantom_repeats_and_is_denoised(detector):
    pytest.importorskip("gecatsim")
    data = xcist.Xcist(
        source="xcist", views=256, channels=200, pixels=128, current_ma=3, detector=detector
    )
    first, second = (data.prepare(data.cases(Site())[0], Site()) for _ in range(2))
    np.testing.assert_array_equal(first.scan.sinogram, second.scan.sinogram)

    def error(image, reference=first.reference):
        return np.sqrt(np.mean((image - reference) ** 2))

    assert error(to_hu(draw_ellipses(TORSO, first.scan.geometry))) < 25
    best = min(error(denoise(first.scan, "fbp-hann", {"cutoff": c}).image) for c in (0.6, 0.8, 1))
    assert error(denoise(first.scan, settings={"steps": 200}).image) < 0.8 * best
