import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features
from skimage.data import shepp_logan_phantom
from skimage.transform import iradon, radon, resize

from frequencyct import denoise, open_images, simulate
from frequencyct.evaluation.metrics import FULL_WINDOW, windowed
from frequencyct.physics import resources
from frequencyct.physics.geometry import Geometry, covering_geometry, even_angles
from frequencyct.physics.phantoms import TORSO, Ellipse, draw_ellipses, project_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.projection.torch_backend import TorchProjector
from frequencyct.physics.units import MU_WATER, to_hu
from frequencyct.pipeline.simulate import reference_image
from frequencyct.study.datasets.demo import demo_file

FAN = covering_geometry(192, 2.0, views=360, channels=272)
PARALLEL = covering_geometry(192, 2.0, beam="parallel", views=360, channels=272)
ARC = replace(FAN, detector="arc")
GEOMETRIES = {
    "fan": FAN,
    "parallel": PARALLEL,
    "fan, off centre and backwards": replace(
        FAN, axis_offset=2.3, angles_deg=even_angles(357, -360)
    ),
    "parallel, half a turn": replace(PARALLEL, angles_deg=even_angles(181, 180)),
    "arc": ARC,
    "fan, short": replace(FAN, angles_deg=FAN.angles_deg[100:322]),
    "arc, short and backwards": replace(ARC, angles_deg=even_angles(225, -225)),
    "fan, with a gap": replace(FAN, angles_deg=FAN.angles_deg[:50] + FAN.angles_deg[70:]),
    "fan, offset": replace(FAN, channels=170, axis_offset=-50.7),
    "arc, offset": replace(ARC, channels=170, axis_offset=51.2),
    "parallel, offset": replace(PARALLEL, channels=150, axis_offset=60.6),
}
each_geometry = pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def small_geometry(beam, pixels, pixel_mm, views, channels):
    kind = beam.replace("arc", "fan")
    geometry = covering_geometry(pixels, pixel_mm, beam=kind, views=views, channels=channels)
    return replace(geometry, detector="arc") if beam == "arc" else geometry


def error(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@each_geometry
def test_water_reconstructs_to_zero_hu(geometry):
    sinogram = project_ellipses([Ellipse(MU_WATER, 120, 120, 15, -10)], geometry)
    for window in "ramp", "hann":
        hu = to_hu(projector(geometry).fbp(sinogram, window))
        for row, column in (101, 103), (70, 103), (101, 135):
            assert abs(hu[row - 8 : row + 8, column - 8 : column + 8].mean()) < 2


@each_geometry
def test_projection_agrees_with_analytic_ellipses(geometry):
    ours = projector(geometry).forward(draw_ellipses(TORSO, geometry))
    assert error(ours, project_ellipses(TORSO, geometry)) < 0.01


@each_geometry
def test_projection_agrees_with_astra(geometry):
    astra = pytest.importorskip("frequencyct.physics.projection.astra_backend")
    image = np.random.default_rng(0).random((192, 192), np.float32) * draw_ellipses(TORSO, geometry)
    assert error(projector(geometry).forward(image), astra.astra_forward(image, geometry)) < 1e-3


def test_fbp_agrees_with_scikit_image():
    image = resize(shepp_logan_phantom(), (129, 129))
    angles = even_angles(200, 180)
    geometry = Geometry("parallel", angles, 129, 1.0, 129, 1.0)
    sinogram = radon(image, angles)
    assert error(projector(geometry).fbp(sinogram.T), iradon(sinogram, np.array(angles))) < 0.01


@given(
    beam=st.sampled_from(["fan", "arc", "parallel"]),
    pixels=st.integers(2, 33),
    views=st.sampled_from([3, 4, 8, 12, 13, 20, 40]),
    channels=st.integers(2, 41),
    offset=st.sampled_from([0, 0, 0.4, -3]),
    slices=st.sampled_from([1, 9]),
)
def test_the_adjoint_is_exact(beam, pixels, views, channels, offset, slices):
    geometry = small_geometry(beam, pixels, 3.0, views, channels)
    physics, rng = projector(replace(geometry, axis_offset=offset)), np.random.default_rng(0)
    image, sinogram = rng.random((slices, pixels, pixels)), rng.random((slices, views, channels))
    there, back = (
        np.vdot(physics.forward(image), sinogram),
        np.vdot(image, physics.adjoint(sinogram)),
    )
    assert there == pytest.approx(back, rel=1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=no_gpu)])
@pytest.mark.parametrize(
    "beam, changes",
    [
        ("fan", {}),
        ("parallel", {"axis_offset": 1.3}),
        ("arc", {"axis_offset": -20.2}),
        ("arc", {"overhang": 9, "angles_deg": even_angles(100, 230)}),
    ],
)
def test_torch_agrees_with_numba(beam, changes, device):
    geometry = replace(small_geometry(beam, 48, 8.0, 100, 70), **changes)
    rng = np.random.default_rng(0)
    image, sinogram = rng.random((2, 48, 48)), rng.random((2, 100, 70))
    for name, data in ("forward", image), ("adjoint", sinogram), ("fbp", sinogram):
        ours, theirs = (
            getattr(p, name)(data) for p in (TorchProjector(geometry, device), projector(geometry))
        )
        assert error(ours, theirs) < 1e-3


@given(
    beam=st.sampled_from(["fan", "arc", "parallel"]),
    pixels=st.integers(2, 150),
    channels=st.sampled_from([5, 17, 64, 150, 700]),
    field_mm=st.sampled_from([100, 500, 800]),
    offset=st.sampled_from([0, 0.5, -0.3]),
    first_deg=st.sampled_from([0, 45, 11.3]),
)
@settings(max_examples=60)
def test_the_lanes_look_up_the_right_values_at_any_sampling(
    beam, pixels, channels, field_mm, offset, first_deg
):
    """Torch indexes each value on its own, so it has none of the kernels' windows."""
    geometry = small_geometry(beam, pixels, field_mm / pixels, 8, channels)
    angles = tuple(first_deg + angle for angle in even_angles(8, 360 if offset else 333))
    geometry = replace(geometry, axis_offset=offset * channels / 4, angles_deg=angles)
    rng = np.random.default_rng(0)
    image, sinogram = rng.random((pixels, pixels)), rng.random((8, channels))
    for name, data in ("forward", image), ("adjoint", sinogram), ("fbp", sinogram):
        ours, theirs = (
            getattr(p, name)(data) for p in (projector(geometry), TorchProjector(geometry, "cpu"))
        )
        assert error(ours, theirs) < 2e-3, name


@pytest.mark.slow
@pytest.mark.parametrize("features", ["+avx,+avx2,+fma", ""])
def test_a_processor_with_narrower_vectors_gives_the_same(features, tmp_path):
    if features and "+avx2" not in get_host_cpu_features():
        pytest.skip("needs AVX2")
    older = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "pytest", __file__, "-k", "look_up_the_right or astra"]
    subprocess.run(command, env=os.environ | older, check=True)


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    sinogram, physics, results = project_ellipses(TORSO, FAN), projector(FAN), []
    for count in 1, 3:
        monkeypatch.setattr(resources, "cores", lambda count=count: count)
        results.append(
            [physics.adjoint(sinogram), image := physics.fbp(sinogram), physics.forward(image)]
        )
    for one, many in zip(*results, strict=True):
        np.testing.assert_array_equal(one, many)


def test_only_a_run_that_compiles_says_so(tmp_path):
    program = (
        "import logging, numpy; from frequencyct.physics.blurs import blurred;"
        "logging.basicConfig(level='INFO'); blurred(numpy.ones((9, 9)), 1)"
    )
    options = dict(
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    said = [subprocess.run([sys.executable, "-c", program], **options).stderr for _ in range(2)]
    assert [text.count("compiling for") for text in said] == [1, 0]


@pytest.mark.parametrize("simulator", ["astra", "frequencyct"])
def test_the_demo_slice_survives_a_round_trip(simulator, monkeypatch):
    pytest.importorskip(simulator)
    monkeypatch.setitem(simulate.__globals__, "simulator", lambda: simulator)
    volume = open_images(demo_file())
    hu = volume.read([0])
    image = denoise(simulate(hu, volume.pixel_mm, dose=None), "fbp", device="cpu").image
    assert windowed(image[0], reference_image(hu)[0], FULL_WINDOW)[0] > 47


def test_an_array_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"\(360, 272\)"):
        projector(FAN).fbp(np.zeros((272, 360)))
