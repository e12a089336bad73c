"""--slices, --save-model and --model."""

import json
import pickle

import h5py
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
from inputs import IDENTIFIER, NAME, names_in, noisy_projections, noisy_series, read_output

from frequencyct import denoise, denoise_file, denoise_images, open_images
from frequencyct.cli import main
from frequencyct.evaluation.known_truth import sample
from frequencyct.io.scanfile import write_scan


def run(*arguments):
    return main(["denoise", *map(str, arguments), "-q"])


@pytest.fixture(scope="module")
def model(torso, tmp_path_factory):
    """A model of very noisy projections."""
    folder = tmp_path_factory.mktemp("model")
    write_scan(folder / "scan.h5", [torso[1]], {})
    denoise_file(
        folder / "scan.h5", folder / "out.h5", settings={"steps": 60}, save_model=folder / "model"
    )
    return folder / "model"


@pytest.mark.parametrize("method", ["dual-domain", "noise2inverse"])
@pytest.mark.parametrize("make", [noisy_series, noisy_projections])
def test_ranges_and_a_saved_model_give_the_whole_runs_result(make, method, tmp_path):
    source, saved = make(tmp_path / "in", 5), tmp_path / "model.h5"
    options = "--method", method, "--set", "steps=8", "--set", "channels=8", "--seed", 3
    assert run(source, tmp_path / "whole.h5", *options, "--save-model", saved) == 0
    whole = read_output(tmp_path / "whole.h5")
    assert run(source, tmp_path / "fitted.h5", *options, "--slices", "1:3") == 0
    np.testing.assert_array_equal(read_output(tmp_path / "fitted.h5"), whole[1:3])
    for name, part in ("a.h5", ":2"), ("b.h5", "2:100"):
        assert run(source, tmp_path / name, "--model", saved, "--slices", part) == 0
    np.testing.assert_array_equal(
        np.concatenate([read_output(tmp_path / n) for n in ("a.h5", "b.h5")]), whole
    )
    with h5py.File(tmp_path / "b.h5") as file:
        assert json.loads(file.attrs["provenance"])["slices"] == [2, 5]
    for secret in NAME, IDENTIFIER, str(tmp_path):
        assert secret.encode() not in saved.read_bytes()


@pytest.mark.parametrize("output", ["out.nii.gz", "out.nrrd"])
@pytest.mark.parametrize("given", ["in.nii.gz", "in.nrrd"])
@pytest.mark.parametrize("axis, phases", [(2, 1), (0, 1), (1, 2)])
def test_a_range_stays_in_its_place(axis, phases, given, output, tmp_path):
    steps, array = (
        np.where(np.arange(3) == axis, 3, 0.5),
        np.random.default_rng(0).normal(0, 50, (phases, 34, 33, 32)),
    )
    image = SimpleITK.GetImageFromArray(array.astype("f").squeeze(), isVector=False)
    image.SetSpacing([*steps, 1][: image.GetDimension()])
    image.SetOrigin([5, -7, 11, 0][: image.GetDimension()])
    SimpleITK.WriteImage(image, tmp_path / given)
    assert run(tmp_path / given, tmp_path / output, "--method", "fbp", "--slices", "4:7") == 0
    chosen = [
        slice(4, 7) if other == axis else slice(None) for other in range(image.GetDimension())
    ]
    part, expected = SimpleITK.ReadImage(tmp_path / output), image[tuple(chosen)]
    assert part.GetOrigin()[:3] == pytest.approx(expected.GetOrigin()[:3])
    values = SimpleITK.GetArrayFromImage(part)
    values = np.moveaxis(values, -1, 0) if part.GetNumberOfComponentsPerPixel() > 1 else values
    np.testing.assert_allclose(values, SimpleITK.GetArrayFromImage(expected), atol=1e-3)


def test_a_range_of_dicom_keeps_its_positions(tmp_path):
    series = noisy_series(tmp_path / "in", 5)
    for name, part in ("out", "2:4"), ("out.nii", "2:4"), ("one.dcm", "4:"):
        assert run(series, tmp_path / name, "--method", "fbp", "--slices", part) == 0
    assert names_in(tmp_path / "out") == ["00003.dcm", "00004.dcm"]
    assert pydicom.dcmread(tmp_path / "one.dcm").ImagePositionPatient[2] == 4
    assert (
        open_images(tmp_path / "out").affine()[2, 3]
        == nibabel.load(tmp_path / "out.nii").affine[2, 3]
        == 2
    )
    np.testing.assert_array_equal(read_output(tmp_path / "out"), read_output(series)[2:4])


@pytest.mark.parametrize("seed", [19, 31, 43, 102, 155, 189, 205, 332, 534])
def test_a_model_of_other_data_makes_no_image_worse(seed, model):
    case = sample(seed)
    assert case.error(denoise_images(case.noisy, case.pixel_mm, model=model)) <= case.allowed()


def test_another_methods_model_is_held_back_on_other_data(torso, tmp_path):
    hu, noisy = torso
    write_scan(tmp_path / "scan.h5", [noisy], {})
    settings = {"steps": 150, "domain": "image"}
    denoise_file(
        tmp_path / "scan.h5",
        tmp_path / "out.h5",
        "noise2void",
        settings=settings,
        save_model=tmp_path / "m",
    )
    own = denoise(noisy, model=tmp_path / "m").image
    np.testing.assert_array_equal(own, read_output(tmp_path / "out.h5"))
    assert np.std(own - denoise(noisy, "fbp").image) > 10
    faint = hu + np.random.default_rng(0).normal(0, 2, hu.shape)
    assert np.std(denoise_images(faint, 4.0, model=tmp_path / "m") - hu) < 2.1


def test_what_is_no_model_for_this_run_is_refused(model, tmp_path, capsys):
    source, bad = noisy_series(tmp_path / "in", 2), tmp_path / "bad.model"

    def refusal(*options):
        assert run(source, tmp_path / "out.h5", *options) == 2
        assert not (tmp_path / "out.h5").exists()
        return capsys.readouterr().err

    def edited(**changes):
        bad.write_bytes(model.read_bytes())
        with h5py.File(bad, "r+") as file:
            file.attrs["format_version"] = changes.pop("version", 1)
            file.attrs["model"] = json.dumps(json.loads(file.attrs["model"]) | changes)
        return bad

    assert "no such file" in refusal("--model", bad)
    bad.write_bytes(pickle.dumps({"weights": 1}))
    assert "not a model file" in refusal("--model", bad)
    assert "not a model file" in refusal("--model", model.with_name("out.h5"))
    bad.write_bytes(model.read_bytes()[:20_000])
    assert "damaged" in refusal("--model", bad)
    assert "newer frequencyct" in refusal("--model", edited(version=2))
    assert "name it with --method" in refusal("--model", edited(method="this:s"))
    assert "do not fit" in refusal("--model", model, "--set", "channels=8")
    assert "and not of noise2void" in refusal("--model", model, "--method", "noise2void")
    assert "no model to keep" in refusal("--method", "frequencyct", "--save-model", tmp_path / "m")
    assert "nothing is fitted" in refusal("--model", model, "--save-model", tmp_path / "m")
    assert "--overwrite" in refusal("--save-model", edited())
    assert "none of its 2 slices" in refusal("--slices", "2:4")
    assert run(source, model, "--model", model, "--overwrite") == 2
    with pytest.raises(SystemExit):
        run(source, tmp_path / "out.h5", "--slices", "3")


def test_the_bars_say_what_is_left_unless_the_run_is_quiet(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("frequencyct.bars._LOG_SECONDS", 0)
    command = [
        "denoise",
        str(noisy_projections(tmp_path / "in", 2)),
        str(tmp_path / "out.h5"),
        "--set",
        "steps=300",
        "--overwrite",
    ]
    assert main(command) == 0
    shown = capsys.readouterr().err
    assert "378/378 steps" in shown and "1/2 slices" in shown and " left" in shown
    assert main([*command, "--set", "steps=1", "-q"]) == 0
    assert "left" not in capsys.readouterr().err
