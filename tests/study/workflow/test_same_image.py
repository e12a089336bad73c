"""A study scores the very image that the command writes."""

import json

import h5py
import numpy as np
import pytest
from inputs import noisy_projections, noisy_series, read_output

from frequencyct.cli import main
from frequencyct.physics.embedding import crop

METHODS = "frequencyct", "pwls-tv", "fbp-hann"


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["supplied", "measured"])
def test_a_study_and_the_command_agree(noise, project, tmp_path):
    supplied = noise == "supplied"
    source = (
        noisy_series(tmp_path / "in", 3) if supplied else noisy_projections(tmp_path / "in.h5", 3)
    )
    (tmp_path / "scans.csv").write_text(f"path\n{source}\n")
    own = dict(
        source="files", table=str(tmp_path / "scans.csv"), noise=noise, slices=3, neighbours=0
    )
    project.configure(datasets={"own": own}, methods=dict.fromkeys(["fbp", *METHODS]), ablations={})
    project.run("results/tiny/metrics.csv")
    for method in METHODS:
        (scored,) = project.results.glob(f"images/own/*/given/{method}.h5")
        with h5py.File(scored) as file:
            seed = json.loads(file.attrs["provenance"])["seed"]
        output = tmp_path / f"{method}.h5"
        assert (
            main([*map(str, ("denoise", source, output, "--method", method, "--seed", seed))]) == 0
        )
        written, image = read_output(output), read_output(scored)
        hu = crop(image, written.shape) - written if supplied else (image - written) * 1000 / 0.0192
        print(f"{noise}, {method}: {np.sqrt(np.mean(hu**2)):.2g} HU rms")
        assert np.sqrt(np.mean(hu**2, (1, 2))).max() < 0.1
