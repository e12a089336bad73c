"""Seeded images with a known truth, for checking that a method never makes one worse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage
from skimage.data import shepp_logan_phantom
from skimage.transform import resize

from frequencyct.physics.geometry import Array, covering_geometry
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses
from frequencyct.physics.projection.backends import projector
from frequencyct.physics.units import AIR_HU, to_attenuation, to_hu

ANATOMIES = ("torso", "head", "bone", "foam", "bars", "slice")
TEXTURES = ("none", "grain", "clouds", "fibres")
KERNELS = ("ramp", "cosine", "soft", "white", "blurred", "streaks")
SURROUNDINGS = ("air", "air", "clipped", "masked", "cropped")
NOISE_HU = (0, 0, 1, 3, 6, 10, 20, 40, 80, 200)


class Sample(NamedTuple):
    name: str
    noisy: Array
    truth: Array
    pixel_mm: float

    def error(self, image: Array) -> float:
        """Return an image's rms error, in HU."""
        return float(np.sqrt(np.mean((image - self.truth) ** 2, dtype=np.float64)))

    def allowed(self) -> float:
        """Return the greatest error that counts as no worse: 5% and 1 HU over the input's."""
        return 1.05 * self.error(self.noisy) + 1


def _field(rng: np.random.Generator, side: int, width: float | tuple[float, float]) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.standard_normal((side, side)), width)
    return field / field.std()


def _anatomy(kind: str, side: int, rng: np.random.Generator, slices: Sequence[Array]) -> np.ndarray:
    radius = np.hypot(*(np.indices((side, side)) / (side - 1) * 2 - 1))
    if kind == "slice":  # A real slice is blurred until its own noise is gone.
        blurred = ndimage.gaussian_filter(slices[int(rng.integers(len(slices)))].clip(AIR_HU), 3)
        return resize(blurred, (side, side), anti_aliasing=False)
    if kind == "torso":
        return to_hu(draw_ellipses(TORSO, covering_geometry(side, TORSO_FIELD_MM / side)))
    if kind == "bone":
        struts = np.abs(_field(rng, side, rng.uniform(1, 3))) < rng.uniform(0.2, 0.6)
        return np.select([radius < 0.8, radius < 0.88], [500.0 * struts - 60, 1200], AIR_HU)
    if kind == "foam":
        return AIR_HU + 1000.0 * ((_field(rng, side, rng.uniform(0.8, 3)) > 0) & (radius < 0.9))
    levels = [AIR_HU, 10, 30, 40, 60, 1000]
    head = np.interp(shepp_logan_phantom(), [0, 0.1, 0.2, 0.3, 0.4, 1], levels)
    head = resize(head, (side, side))
    if kind == "bars":
        bars = head[side * 2 // 5 : side * 3 // 5, side * 2 // 5 : side * 3 // 5]
        bars[:] = 60 * (np.arange(bars.shape[1]) // rng.integers(1, 4) % 2)
    return head


def _texture(kind: str, side: int, rng: np.random.Generator) -> np.ndarray:
    if kind == "clouds":
        return np.sum([np.sqrt(w / 15) * _field(rng, side, w) for w in (1, 2, 4, 8)], 0)
    width = rng.uniform(0.7, 2)
    return (kind != "none") * _field(rng, side, (width, 4 * width) if kind == "fibres" else width)


def _noise(kind: str, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw noise of unit deviation, with the spectrum of a reconstruction kernel."""
    side = len(truth)
    if kind == "streaks":
        geometry = covering_geometry(
            side * 3 // 2, 1, beam="parallel", views=720, channels=2 * side
        )
        physics, pad = projector(geometry), (geometry.pixels - side) // 2
        rays = physics.forward(np.pad(to_attenuation(truth), (pad, geometry.pixels - side - pad)))
        spread = np.exp(rng.uniform(1, 3) * rays / rays.max())
        noise = physics.fbp(spread * rng.standard_normal(rays.shape))[pad:, pad:][:side, :side]
        return noise / noise.std()
    f = np.hypot(fft.fftfreq(side)[:, None], fft.fftfreq(side))
    gain = {
        "ramp": np.sqrt(f) * (f < 0.5),
        "cosine": np.sqrt(f) * np.cos(np.pi * f.clip(max=0.5)),
        "soft": np.sqrt(f) * np.exp(-((f / rng.uniform(0.15, 0.3)) ** 2)),
        "white": 1,
        "blurred": np.exp(-((f / rng.uniform(0.2, 0.4)) ** 2)),
    }[kind]
    noise = fft.ifft2(gain * fft.fft2(rng.standard_normal((side, side)))).real
    return noise / noise.std()


def sample(seed: int, slices: Sequence[Array] = ()) -> Sample:
    """Make one image, with its anatomy, texture, pixel size, kernel and noise chosen by the seed.

    `slices` are real square images in HU, which join the phantoms as anatomies.
    """
    rng = np.random.default_rng(seed)
    anatomy, texture, kernel, surroundings = (
        str(rng.choice(kinds))
        for kinds in (ANATOMIES if slices else ANATOMIES[:-1], TEXTURES, KERNELS, SURROUNDINGS)
    )
    side, deviation = int(rng.choice([96, 128, 192, 256])), int(rng.choice(NOISE_HU))
    pixel_mm = float(rng.choice([0.05, 0.2, 0.5, 0.8, 1.5, 3.3]))
    truth = _anatomy(anatomy, side, rng, slices)
    truth = truth + (truth > -500) * rng.choice([5, 15, 50]) * _texture(texture, side, rng)
    truth = ndimage.gaussian_filter(truth, rng.choice([0, 0.5, 0.8]))
    noisy = truth + deviation * _noise(kernel, truth, rng)
    if surroundings == "clipped":
        noisy = noisy.clip(-1024)
    elif surroundings == "masked":
        noisy = np.where(ndimage.binary_fill_holes(truth > -990), noisy, AIR_HU)
    elif surroundings == "cropped":
        noisy, truth = (x[side // 4 : -side // 4, side // 4 : -side // 4] for x in (noisy, truth))
    name = f"{anatomy}, {texture}, {len(truth)}² of {pixel_mm} mm, {deviation} HU {kernel}"
    noisy, truth = noisy.astype(np.float32), truth.astype(np.float32)
    return Sample(f"{name}, {surroundings}", noisy, truth, pixel_mm)
