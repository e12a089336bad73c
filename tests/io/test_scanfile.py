from dataclasses import replace

import h5py
import numpy as np
import pytest

from frequencyct import InputError, read_scan
from frequencyct.io.scanfile import write_scan
from frequencyct.physics.noise.model import NoiseModel


@pytest.mark.parametrize("shape, version", [((), 1), ((3, 1, 1), 2), ((136,), 2), ((3, 272, 1), 2)])
def test_noise_is_stored_in_the_oldest_version_that_holds_it(shape, version, torso, tmp_path):
    noise = NoiseModel(np.random.default_rng(0).uniform(1e3, 1e4, shape))
    scan, path = replace(torso[1], noise=noise), tmp_path / "scan.h5"
    write_scan(path, [scan.take([0]), scan.take([1, 2])], {})
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == version
        assert file["noise"].attrs["electronic_variance"] == 10
    for indices in [0, 1, 2], [1], [0, 2]:
        part = read_scan(path, indices)
        np.testing.assert_array_equal(
            part.noise.variance(part.sinogram), noise.variance(scan.sinogram)[indices]
        )


def test_a_file_that_cannot_be_understood_is_refused(torso, tmp_path):
    write_scan(path := tmp_path / "scan.h5", [torso[1]], {})
    with h5py.File(path, "r+") as file:
        file["noise/photons"] = np.full((3, 7, 1), 1e4)
    with pytest.raises(InputError, match="/noise/photons has the shape"):
        read_scan(path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 3
    with pytest.raises(InputError, match="newer frequencyct"):
        read_scan(path)
