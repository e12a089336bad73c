"""Every way in gives the same image."""

import json

import h5py
import numpy as np
import pytest
from inputs import noisy_projections, noisy_series, read_output

from frequencyct import InputError, denoise, denoise_file, denoise_images, open_input, read_scan
from frequencyct.cli import main
from frequencyct.io.images.volume import HeldVolume
from frequencyct.io.scanfile import write_scan
from frequencyct.methods.sinogram_gaussian import SinogramGaussian
from frequencyct.physics.embedding import crop
from frequencyct.physics.geometry import Geometry, even_angles
from frequencyct.pipeline import runner
from frequencyct.pipeline.sampling import training_sample
from frequencyct.pipeline.sources.images import Images
from frequencyct.scan import Scan

SETTINGS = {"frequencyct": {"steps": 30}, "pwls-tv": {"iterations": 10}, "fbp-hann": {}}


def assert_same(first, second, tolerance=0.1):
    assert first.shape == second.shape
    assert np.sqrt(np.mean((first - second) ** 2, (-2, -1))).max() < tolerance


@pytest.mark.parametrize("method", SETTINGS)
def test_images_give_one_result_however_they_are_given(method, tmp_path):
    series, options = noisy_series(tmp_path / "in", 3), dict(settings=SETTINGS[method], seed=4)
    denoise_file(series, tmp_path / "out.h5", method, **options)
    written, source = read_output(tmp_path / "out.h5"), open_input(series)
    hu, scan = source.volume.read(range(3)), source.scan(range(3))
    assert scan.noise.photons[0] > 10 * scan.noise.photons[2]
    assert (written != hu).mean() > 0.5
    assert_same(written, denoise_images(hu, 4, method, **options))
    assert_same(written, np.stack([denoise_images(one, 4, method, **options) for one in hu]))
    write_scan(tmp_path / "scan.h5", [scan], {})
    stored = denoise(read_scan(tmp_path / "scan.h5"), method, **options)
    assert_same(written, crop(stored.image, hu.shape))


@pytest.mark.parametrize("method", SETTINGS)
def test_projections_give_one_result_however_they_are_batched(method, tmp_path):
    path, options = noisy_projections(tmp_path / "in.h5", 3), dict(settings=SETTINGS[method])
    denoise_file(path, tmp_path / "out.h5", method, **options)
    written, source = read_output(tmp_path / "out.h5"), open_input(path)
    photons = np.median(source.scan(range(3)).noise.photons, (1, 2))
    assert photons == pytest.approx([2e5, 4.5e4, 1e4], rel=0.7)
    for batch in [0, 1, 2], [1], [0, 2]:
        image = denoise(source.scan(batch), method, **options).image
        assert_same(written[batch], image, 0.1 * 0.0192 / 1000)


@pytest.mark.parametrize("method", ["frequencyct", "dual-domain"])
def test_workers_give_what_one_process_gives(method, torso, monkeypatch):
    results = []
    for count in 1, 2:
        monkeypatch.setattr(runner, "worker_count", lambda _, count=count: count)
        results.append(denoise(torso[1].take([0, 1, 2, 0, 1]), method, {"steps": 20}))
    assert_same(results[0].image, results[1].image, 0.001)
    assert_same(results[0].sinogram, results[1].sinogram, 1e-5)


def test_a_long_scan_in_memory_is_sampled_as_a_file_is(torso, monkeypatch):
    seen = []
    monkeypatch.setattr(SinogramGaussian, "regime", "scan")
    monkeypatch.setattr(SinogramGaussian, "fit", lambda _, scans: seen.extend(scans) or {})
    denoise(
        Scan(np.repeat(torso[1].sinogram[:1], 40, 0), torso[1].geometry, None), "sinogram-gaussian"
    )
    numbers = {number for scan in seen for number in scan.numbers}
    assert len(numbers) <= 16 and numbers >= {*range(8, 12), *range(28, 32)}


@pytest.mark.parametrize("adjacent", [False, True])
def test_a_shared_fit_sees_the_sample_its_noisiest_slice_and_its_metal(adjacent, torso):
    rng, stack = np.random.default_rng(0), np.full((300, 96, 96), -1000, np.float32)
    stack[100:160] = torso[0]
    stack[131, 40:43, 40:43] = 20_000
    stack += rng.normal(0, 10, stack.shape)
    stack[107] += rng.normal(0, 100, (96, 96))
    chosen = [
        n
        for scan in training_sample(Images(HeldVolume(stack, 4.0)), adjacent)
        for n in scan.numbers
    ]
    assert {107, 131} <= set(chosen) <= set(range(98, 162)) and len(chosen) <= 16


@pytest.mark.parametrize("method", ["frequencyct", "fbp-hann", "dual-domain"])
def test_strength_is_the_share_of_the_change(method, torso):
    scan, settings = torso[1].take([0]), {} if method == "fbp-hann" else {"steps": 10}
    hu = denoise(scan, "fbp").image
    for run in (
        lambda strength: denoise(scan, method, settings, strength=strength).image,
        lambda strength: denoise_images(hu, 4, method, settings=settings, strength=strength),
    ):
        assert np.std(run(1) - hu) > 1
        assert_same(run(0), hu, 0.001)
        assert_same(run(0.3), 0.7 * hu + 0.3 * run(1), 0.001)


def test_strength_reaches_the_sinogram_and_the_record_and_has_bounds(tmp_path, torso, capsys):
    write_scan(scan := tmp_path / "scan.h5", [torso[1]], {})
    start = ["denoise", str(scan), str(tmp_path / "out.h5"), "--method", "sinogram-gaussian"]
    for wrong in "1.5", "-0.1", "nan":
        assert main([*start, "--strength", wrong]) == 2
        assert "from 0 to 1" in capsys.readouterr().err
    assert main([*start, "--strength", "0.5", "--sinogram", str(tmp_path / "rays.h5")]) == 0
    halfway = (torso[1].sinogram + denoise(torso[1], "sinogram-gaussian").sinogram) / 2
    assert_same(read_scan(tmp_path / "rays.h5").sinogram, halfway, 1e-6)
    with h5py.File(tmp_path / "out.h5") as file:
        assert json.loads(file.attrs["provenance"])["strength"] == 0.5


def test_a_scan_that_fbp_cannot_reconstruct_is_refused(tmp_path):
    geometry = Geometry("fan", even_angles(120, 120), 72, 2.0, 48, 1.0, 90.0, 180.0)
    scan = Scan(np.zeros((1, 120, 72), np.float32), geometry, None)
    write_scan(tmp_path / "scan.h5", [scan], {})
    with pytest.raises(InputError, match=r"scan\.h5: its 120 usable views leave"):
        denoise_file(tmp_path / "scan.h5", tmp_path / "out.h5", "fbp")
    with pytest.raises(InputError, match="limited-angle"):
        denoise(scan, "fbp")


@pytest.mark.parametrize(
    "method, stored", [("fbp", "image_fbp.h5"), ("red-cnn", "image_red-cnn.h5")]
)
def test_released_files_give_the_released_images(method, stored, real_data, tmp_path):
    folder = real_data.parent / "released/bd736c7"
    settings = {"weights": str(folder / "red-cnn.pt")} if method == "red-cnn" else {}
    denoise_file(folder / "scan.h5", tmp_path / "out.h5", method, settings=settings)
    assert_same(read_output(tmp_path / "out.h5"), read_output(folder / stored), 0.01)
    with h5py.File(tmp_path / "out.h5") as file:
        assert "released" not in file.attrs["provenance"]
        assert json.loads(file.attrs["provenance"])["settings"].keys() >= settings.keys()
    filtered = denoise(read_scan(folder / "scan.h5"), "sinogram-gaussian").sinogram
    assert_same(filtered, read_scan(folder / "denoised_sinogram.h5").sinogram, 1e-6)
