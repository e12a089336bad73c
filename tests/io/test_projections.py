from dataclasses import replace

import h5py
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from frequencyct import InputError, open_input
from frequencyct.io.projections.geometry_file import read_setup
from frequencyct.physics.geometry import Geometry, even_angles
from frequencyct.physics.noise.in_rays import noise_of_sinogram
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.physics.phantoms import Ellipse, draw_ellipses, project_ellipses
from frequencyct.physics.preprocess.centre import find_centre
from frequencyct.physics.preprocess.detector import row_of_counts

OBJECT = [Ellipse(0.04, 24, 19, 2, 1), Ellipse(0.06, 5, 3, 12, 7), Ellipse(-0.03, 4, 4, -10, -3)]
HALF = Geometry("parallel", tuple(np.linspace(0, 180, 91)), 72, 1.0, 72, 1.0, axis_offset=3.0)
FAN = Geometry("fan", even_angles(120), 72, 2.0, 72, 1.0, 90.0, 180.0, axis_offset=-2.3)
FAN_KEYS = "beam: fan\nchannel_mm: 2\nsource_axis_mm: 90\nsource_detector_mm: 180\n"
FAN_FILE = FAN_KEYS + "values: line_integrals\nviews: 120\nangle_step_deg: 3\n"
GAIN = np.linspace(9000, 11000, 72)


def counts(geometry=HALF):
    """(view, row, channel), whose second row is half as dense, over a dark level of 100."""
    sinogram = project_ellipses(OBJECT, geometry)[:, None] * np.array([[1], [0.5]])
    return 100 + GAIN * np.exp(-sinogram)


def assert_reconstructs(source, geometry, densities=(1, 0.5)):
    truth = draw_ellipses(OBJECT, geometry)
    images = source.scan(range(len(source))).reconstruction()
    assert source.geometry.axis_offset == pytest.approx(geometry.axis_offset, abs=0.3)
    for image, density in zip(images, densities, strict=True):
        assert np.abs(image / density - truth).mean() < 0.0015


def text(folder, content):
    (folder / "g.yaml").write_text(content)
    return folder / "g.yaml"


@pytest.fixture
def exchange(tmp_path):
    with h5py.File(tmp_path / "dx.h5", "w") as file:
        file["exchange/data"] = counts()
        file["exchange/data_white"] = np.broadcast_to(100 + GAIN, (3, 2, 72))
        file["exchange/data_dark"] = np.full((3, 2, 72), 100)
        file["exchange/theta"] = HALF.angles  # In radians, without saying so.
    return tmp_path / "dx.h5"


def test_data_exchange(exchange, tmp_path, run, refusal):
    source = open_input(exchange)
    assert source.geometry.views == 90 and source.unit == "1/pixel"
    assert_reconstructs(source, HALF)
    with h5py.File(run(exchange, tmp_path / "out.h5")) as file:
        assert file["image"].shape == (2, 72, 72)
    given = open_input(exchange, centre=38.0, photons=5e3)
    assert given.geometry.axis_channel == 38 and given.record()["photons"] == 5e3
    assert "half-acquisition" in refusal(exchange, "--centre", "5")
    assert "does not apply" in refusal(exchange, "--series", "1")
    assert "needs DICOM input" in refusal(exchange, output=tmp_path / "folder")
    with h5py.File(exchange, "r+") as file:
        file["exchange/data"][:] = np.nan
    assert "NaN" in refusal(exchange, "--centre", "38")
    exchange.write_bytes(exchange.read_bytes()[:5000])
    assert "truncated" in refusal(exchange)


def test_nxtomo(tmp_path, refusal):
    fields = np.broadcast_to([[100 + 0 * GAIN], [100 + GAIN]], (2, 2, 72))
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        entry = file.create_group("entry1/tomo_entry")
        entry["definition"] = "NXtomo"
        frames = np.concatenate([fields, counts(), 0 * fields[:1]])
        entry.create_dataset("instrument/detector/data", data=frames, chunks=(1, 2, 72))
        entry["instrument/detector/image_key"] = [2, 1, *[0] * 91, 3]
        entry["instrument/detector/x_pixel_size"] = 1000.0
        entry["instrument/detector/x_pixel_size"].attrs["units"] = "um"
        entry["sample/rotation_angle"] = [0, 0, *HALF.angles_deg, 0]
        entry["sample/rotation_angle"].attrs["units"] = "degree"
    assert open_input(tmp_path / "a.nxs").unit == "1/mm"
    assert_reconstructs(open_input(tmp_path / "a.nxs"), HALF)
    with h5py.File(tmp_path / "a.nxs", "r+") as file:
        file["entry1/tomo_entry/sample/z_translation"] = np.arange(94.0)
    assert "helical" in refusal(tmp_path / "a.nxs")


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.TIF", "a.h5", "new.mat"])
def test_arrays(tmp_path, name):
    sinogram, path = project_ellipses(OBJECT, FAN), tmp_path / name
    if name in ("a.h5", "new.mat"):
        with h5py.File(path, "w") as file:
            file["p"] = sinogram if name == "a.h5" else sinogram.T
            file["p"].attrs.update({} if name == "a.h5" else {"MATLAB_class": "single"})
    elif name == "a.mat":
        savemat(path, {"p": sinogram, "angles": np.arange(120)})
    else:
        {"a.npy": np.save, "a.npz": np.savez, "a.TIF": tifffile.imwrite}[name](path, sinogram)
    assert_reconstructs(open_input(path, geometry=text(tmp_path, FAN_FILE)), FAN, [1])


@pytest.mark.parametrize("folder", [False, True])
def test_tiff_projections_with_flat_and_dark(tmp_path, folder, refusal):
    path, frames = tmp_path / ("views" if folder else "views.tif"), counts().astype(np.uint16)
    if folder:
        path.mkdir()
        for view, frame in enumerate(frames):
            tifffile.imwrite(path / f"p{view}.tif", frame)
    else:
        tifffile.imwrite(path, frames)
    tifffile.imwrite(tmp_path / "flat.tif", np.broadcast_to(100 + GAIN, (2, 72)))
    keys = "beam: parallel\nvalues: counts\nviews: 91\nlast_angle_deg: 180\n"
    keys += "flat: flat.tif\ndark: 100\n"
    assert "axes" in refusal(path, "--geometry", text(tmp_path, keys))
    file = text(tmp_path, keys + "axes: [view, row, channel]")
    assert_reconstructs(open_input(path, geometry=file), HALF)
    assert "an input" in refusal(path, "--geometry", file, output=tmp_path / "flat.tif")
    if folder:
        (path / "p40.tif").write_bytes((path / "p40.tif").read_bytes()[:-50])
    else:
        path.write_bytes(path.read_bytes()[:-3000])
    assert "truncated" in refusal(path, "--geometry", file)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("fan", "Cone-beam", "cone-beam"),
        ("fan", "helical", "denoise the reconstructed volume"),
        ("fan", "fan\ndetector: round", "'flat' or 'arc'"),
        ("deg: 3", "deg: 1.6", "half a turn plus the fan"),
        ("deg: 3", "deg: 2", "a full circle"),
        ("deg: 3", "deg: -3\ncentre: 33.2", "other way"),
        ("deg: 3", "deg: 3\ncentre: 80", "not on the detector"),
        ("line_integrals", "counts\nflat: 1,5", "flat"),
        ("line_integrals", "counts\nflat: *.tif", "in quotes"),
        ("line_integrals", "counts\nflat: open_*", "no such file"),
        ("deg: 3", "deg: -3", "other way"),
        ("deg: 3", "deg: 3,0", "angle_step_deg"),
        ("deg: 3", "deg: 3\nlast_angle_deg: 357", "exactly one"),
        ("views: 120", "views: 120\nViews: 121", "2 times"),
        ("views: 120", "views: 120\naxes: [channel, view]", "72 views but 120 angles"),
        ("views", "veiws", "unknown key 'veiws'"),
        ("channel_mm: 2\n", "", "needs channel_mm"),
        ("channel_mm: 2", "channel_mm:", "line 2"),
        ("line_integrals", "counts", "not counts"),
        (FAN_FILE, "beam; fan", "key: value"),
    ],
)
def test_wrong_geometry_files(tmp_path, refusal, old, new, cause):
    np.save(tmp_path / "a.npy", project_ellipses(OBJECT, FAN))
    file = text(tmp_path, FAN_FILE.replace(old, new))
    assert cause in refusal(tmp_path / "a.npy", "--geometry", file)


def test_wrong_arrays(tmp_path, refusal):
    path, sinogram = tmp_path / "a.npy", project_ellipses(OBJECT, FAN)
    np.save(path, sinogram)
    assert "--geometry" in refusal(path)
    for array, more, cause in [
        (1e4 * np.exp(-sinogram), "", "not line integrals"),
        (np.exp(-sinogram), "", "transmissions"),
        (counts(FAN), "axes: [view, row, channel]", "cone-beam"),
        (np.zeros((120, 9000), np.uint8), "", "limit"),
    ]:
        np.save(path, array)
        assert cause in refusal(path, "--geometry", text(tmp_path, FAN_FILE + more))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_geometry_file_as_windows_saves_it(tmp_path, encoding):
    typed = FAN_FILE.replace("beam: fan", "Beam: FAN").replace("90", "090").replace("_int", " int")
    (tmp_path / "w.yaml").write_text(typed, encoding, newline="\r\n")
    assert read_setup(tmp_path / "w.yaml") == read_setup(text(tmp_path, FAN_FILE))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("beamfnviws:-[]{}&*!,. \n019", max_size=30))
def test_any_geometry_text_is_read_or_refused(tmp_path_factory, content):
    file = text(tmp_path_factory.getbasetemp(), FAN_FILE + content)
    try:
        assert read_setup(file).views == 120
    except InputError as error:
        assert str(file) in str(error)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(
    offset=st.floats(-6, 6),
    geometry=st.sampled_from([FAN, replace(HALF, angles_deg=FAN.angles_deg)]),
)
def test_centre_of_a_noisy_full_turn(offset, geometry):
    true = replace(geometry, axis_offset=offset)
    noisy = NoiseModel(2e3).sample(project_ellipses(OBJECT, true), np.random.default_rng(0))
    assert find_centre(noisy, geometry) == pytest.approx(true.axis_channel, abs=0.15)


def test_dead_pixels_are_mended():
    raw, flat = counts()[:, 0] - 100, GAIN.copy()
    expected = row_of_counts(raw, flat).sinogram
    raw[:, 30], flat[30], raw[:, 42], raw[7, 4] = 0, 0, 5000, 0
    assert np.abs(row_of_counts(raw, flat).sinogram - expected).mean(0).max() < 0.03


@pytest.mark.parametrize("model", [NoiseModel(3e3, 0), NoiseModel(1e4, 3e3)])
def test_noise_is_estimated_from_the_data(model):
    fine = replace(FAN, angles_deg=even_angles(360), channels=216, channel_mm=2 / 3)
    noisy = model.sample(project_ellipses(OBJECT, fine), np.random.default_rng(0))
    ratio = noise_of_sinogram(noisy).variance(noisy) / model.variance(noisy)
    assert np.quantile(ratio, [0.25, 0.75]) == pytest.approx(1, abs=0.15)
