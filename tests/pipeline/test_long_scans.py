import os
from dataclasses import replace

import h5py
import numpy as np
import pytest

from frequencyct import denoise, denoise_file
from frequencyct.io.scanfile import write_scan
from frequencyct.pipeline import slices
from frequencyct.pipeline.denoise import Denoiser

SETTINGS = {"method": "frequencyct", "settings": {"steps": 5}, "device": "cpu"}


@pytest.fixture
def scan(torso, tmp_path):
    scan = replace(torso[1].take([0, 1, 2] * 3), numbers=())
    write_scan(tmp_path / "scan.h5", [scan], {})
    return scan


def result(folder, **changes):
    denoise_file(folder / "scan.h5", folder / "out.h5", **SETTINGS | changes)
    with h5py.File(folder / "out.h5") as file:
        return file["image"][:]


@pytest.mark.parametrize("method", ["frequencyct", "dual-domain"])
def test_workers_give_what_one_process_gives(method, scan, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "_workers", lambda count: 2)
    alone = denoise(scan, **SETTINGS | {"method": method}).image
    np.testing.assert_allclose(result(tmp_path, method=method), alone, atol=0.5)


@pytest.mark.parametrize("input_changed", [False, True])
def test_it_resumes_unless_the_input_has_changed(input_changed, scan, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "_workers", lambda count: 1)
    whole, fit, fitted = denoise(scan, **SETTINGS).image, Denoiser.fit_each, []

    def dying(self, part):
        fitted.extend(part.numbers)
        if len(fitted) == 6:
            raise KeyboardInterrupt
        return fit(self, part)

    monkeypatch.setattr(Denoiser, "fit_each", dying)
    with pytest.raises(KeyboardInterrupt):
        result(tmp_path)
    assert not (tmp_path / "out.h5").exists()
    if input_changed:
        os.utime(tmp_path / "scan.h5", (1, 1))
    np.testing.assert_array_equal(result(tmp_path), whole)
    assert fitted[6:] == list(range(0 if input_changed else 5, 9))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.h5", "scan.h5"]
