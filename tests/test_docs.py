"""The examples in the docs and in the docstrings are run as they stand."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import nbclient
import nbformat
import nibabel
import numpy as np
import pytest
from inputs import GEOMETRY, noisy_projections, noisy_series, read_output
from skimage.transform import iradon

import frequencyct
from frequencyct.physics.phantoms import TORSO, draw_ellipses
from frequencyct.physics.units import to_hu
from frequencyct.pipeline.simulate import Protocol

DOCS = Path(__file__).parents[1] / "docs"
SKIMAGE, WIDE, ASTRA, TOMOPY, FILES = re.findall(
    r"```python\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.DOTALL
)
FUNCTIONS = [name for name in frequencyct.__all__ if name.islower()]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_recipes_for_scikit_image_and_astra_find_the_phantom():
    assert len(SKIMAGE.splitlines()) <= 5
    exec(SKIMAGE, names := {})
    truth = names["truth"]

    def psnr(image):
        return frequencyct.compare(image, truth)["psnr"]

    assert psnr(names["result"]) > psnr(iradon(names["noisy"], names["angles"])) + 3
    exec(WIDE, names)
    theirs = iradon(names["wide"], names["angles"], 128, circle=False)
    np.testing.assert_allclose(names["image"], theirs, atol=0.01)
    pytest.importorskip("astra")
    exec(ASTRA, names)
    (image,) = names["result"].image
    assert psnr(image) > 29 > 23 > max(psnr(np.roll(image, 1, axis)) for axis in (0, 1))


def test_the_recipe_for_tomopy_gives_the_commands_image_of_its_tooth(real_data):
    shutil.copy(real_data / "measured/tomopy/tooth.h5", "tomography.h5")
    exec(TOMOPY, names := {"frequencyct": frequencyct})
    frequencyct.denoise_file("tomography.h5", "a.h5", "fbp")
    np.testing.assert_allclose(names["result"].image, read_output(Path("a.h5")), atol=1e-6)


def test_the_recipe_for_files_runs():
    noisy_series(Path("series"), 2), noisy_projections(Path("tomography.h5"), 2)
    exec(FILES, names := {"frequencyct": frequencyct})
    assert names["evidence"].noise_after < names["evidence"].noise_before
    assert names["denoised"].shape == (2, 64, 64) and names["scan"].numbers == (1,)


@pytest.mark.parametrize("name", [*FUNCTIONS, "Geometry", "Scan"])
def test_the_example_of_a_docstring(name):
    hu = np.random.default_rng(0).normal([to_hu(draw_ellipses(TORSO, GEOMETRY))] * 2, 10)
    nibabel.save(nibabel.Nifti1Image(hu.T, np.diag([5, 5, 5, 1])), "phantom.nii")
    frequencyct.simulate_file("phantom.nii", "scan.h5", protocol=Protocol(views=96, channels=96))
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder(recurse=False).find(getattr(frequencyct, name), globs={}):
        runner.run(test)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_described_and_the_page_names_the_function(name):
    function = getattr(frequencyct, name)
    described = re.findall(r"^    (\w+): ", inspect.getdoc(function), re.MULTILINE)
    assert described == list(inspect.signature(function).parameters)
    assert f"`{name}" in (DOCS / "api.md").read_text("utf-8")


@pytest.mark.slow
def test_the_tutorial_runs_and_draws_its_figure():
    notebook = nbclient.execute(nbformat.read(DOCS / "tutorial.ipynb", 4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "image/png" in outputs[-1]["data"]
    assert not [output for output in outputs if output.get("name") == "stderr"]
