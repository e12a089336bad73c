"""Measuring the noise of a sinogram, ray by ray.

The power in each cell of `ray_power` is fitted with the law

    spectrum(band) / gain + electronic / (gain² · counts),

in which the gain, the factor on the guessed photons, is a product of smooth functions of the
channel (a bowtie filter), the view (tube-current modulation) and the line integral (beam hardening
and scatter). Cells in which the object shows are given little weight.
"""

import numpy as np
from scipy.linalg import block_diag

from frequencyct.physics.blurs import averaged
from frequencyct.physics.geometry import Array
from frequencyct.physics.noise.model import NOISELESS_PHOTONS, NoiseModel
from frequencyct.physics.noise.ray_power import BANDS, Cells, Values, cells_of

_CHANNEL_SPLINES, _VIEW_SPLINES = 12, 20
_ROUNDS = 20
_OUTLIER = 3.0  # A cell with more than this multiple of the law's power counts for less.
_CLIPPED = 2.0  # Counts within this many deviations of zero are clipped, which hides their noise.
_DEEPEST_DIP = 0.12  # In the logarithm of the beam's profile.
_AGREES = 0.07
"""A stated model is kept if its variance is within this fraction (rms) of the measured one."""


def noise_of_slices(sinograms: Array, hint: NoiseModel | None = None) -> NoiseModel:
    """Measure the noise of each slice of a stack (slice, view, channel) from that slice alone."""
    return NoiseModel.join(
        [noise_of_sinogram(one, hint and hint.take([i])) for i, one in enumerate(sinograms)]
    )


def noise_of_sinogram(sinogram: Array, hint: NoiseModel | None = None) -> NoiseModel:
    """Measure the noise of one slice's line integrals (view, channel).

    The hint is what is known beforehand, such as a photon count, or the flat field in any unit.
    It is returned as it is if the data agree with it.
    """
    guess = hint.photons if hint else 1.0
    cells = cells_of(sinogram, guess)
    if cells is None and hint:
        return hint
    if cells is None or not len(cells.power):
        return NoiseModel(NOISELESS_PHOTONS, 0.0)
    law = _Law(cells, sinogram.shape)
    law.fit()
    if hint and law.distance_from(hint) < _AGREES:
        return hint
    photons = np.clip(guess * law.gain(sinogram), 1, NOISELESS_PHOTONS)
    return NoiseModel(photons, law.electronic(), law.spectrum())


def _splines(where: Values, length: int, count: int) -> Values:
    from scipy.interpolate import BSpline  # This takes half a second, and images never need it.

    knots = (np.arange(count + 4) - 3) * length / (count - 3) - 0.5
    return BSpline.design_matrix(where, knots, 3).toarray()


def _stiffness(count: int, bending: float, size: float) -> Values:
    bends = np.diff(np.eye(count), 2, 0)
    return bending * bends.T @ bends + size * np.eye(count)


class _Law:
    """The law's parameters: those of the gain's logarithm, the spectrum's, and the electronics."""

    def __init__(self, cells: Cells, shape: tuple[int, ...]) -> None:
        self.cells, (self.views, self.channels) = cells, shape
        self.middle = float(cells.line_integral.mean())
        self.terms = np.c_[
            np.ones(len(cells.view)),
            cells.line_integral - self.middle,
            _splines(cells.channel, self.channels, _CHANNEL_SPLINES),
            _splines(cells.view, self.views, _VIEW_SPLINES),
        ]
        self.values = np.zeros(self.terms.shape[1] + BANDS)
        self.values[0] = -np.log(np.median(cells.power[:, 0]))
        # The electronic variance is fitted in units of the dimmest cells' counts.
        self.dim = np.exp(self.values[0]) * np.quantile(cells.counts, 0.02)
        self.weights = cells.trust

    def fit(self) -> None:
        """Maximise a penalised gamma likelihood by Fisher scoring, with outliers held back."""
        # The level is free. The slope, the splines, the spectrum and the electronics are not quite.
        prior = block_diag(
            0,
            20,
            _stiffness(_CHANNEL_SPLINES, 10, 0.1),
            _stiffness(_VIEW_SPLINES, 3, 0.5),
            _stiffness(BANDS, 10, 0)[1:, 1:] + 0.1 * np.eye(BANDS - 1),
            2,
        )
        for _ in range(_ROUNDS):
            expected, slopes, counts = self._expected()
            ratio = self.cells.power / expected
            lit = counts > _CLIPPED * np.sqrt(counts + self.electronic())
            self.weights = self.cells.trust * (lit + 1e-6) / np.maximum(ratio / _OUTLIER, 1) ** 2
            weighted = slopes.T * (self.weights.ravel() + 1e-12)
            curvature = weighted @ slopes + prior
            slope = weighted @ (ratio.ravel() - 1) - prior @ self.values
            step = np.linalg.solve(curvature, slope)
            if self.values[-1] + step[-1] < 0:
                step[-1] = -self.values[-1]
                rest = slope[:-1] - curvature[:-1, -1] * step[-1]
                step[:-1] = np.linalg.solve(curvature[:-1, :-1], rest)
            size = np.abs(step).max()
            self.values += step / max(size, 1)
            if size < 0.005:
                return

    def _expected(self) -> tuple[Values, Values, Values]:
        """Return each cell's power, its logarithm's slope in each parameter, and its counts."""
        gain = np.exp(self.terms @ self.values[:-BANDS])[:, None]
        counts = gain * self.cells.counts[:, None]
        quantum = np.exp(np.r_[0, self.values[-BANDS:-1]])
        total = quantum + self.electronic() / counts
        share = (quantum / total)[:, :, None]
        slopes = np.concatenate(
            [
                (share - 2) * self.terms[:, None],
                share * np.eye(BANDS)[:, 1:],
                (self.dim / counts / total)[:, :, None],
            ],
            2,
        )
        return total / gain, slopes.reshape(-1, len(self.values)), counts

    def electronic(self) -> float:
        return float(max(self.values[-1], 0) * self.dim)

    def spectrum(self) -> Values:
        return np.minimum.accumulate(np.exp(np.r_[0, 0, self.values[-BANDS:-1]]))

    def gain(self, sinogram: Array) -> Values:
        """Return the factor on each ray's guessed photons."""
        level, slope, *rest = self.values[:-BANDS]
        by_channel, by_view = (
            _splines(np.arange(length, dtype=float), length, len(weights)) @ weights
            for length, weights in (
                (self.channels, rest[:_CHANNEL_SPLINES]),
                (self.views, rest[_CHANNEL_SPLINES:]),
            )
        )
        known = self.cells.line_integral
        thickness = averaged(sinogram, 5, 5).clip(known.min(), known.max()) - self.middle
        # No filter dims the middle of a beam. A dip there is a textured object's doing.
        profile = by_channel + max(slope, 0) * thickness.mean(0)
        rising, falling = (np.maximum.accumulate(profile[::way])[::way] for way in (1, -1))
        by_channel += (np.minimum(rising, falling) - profile - _DEEPEST_DIP).clip(0)
        return np.exp(level + slope * thickness + by_channel + by_view[:, None])

    def distance_from(self, hint: NoiseModel) -> float:
        """Return the rms logarithm of the ratio between the fitted power and the hint's."""
        spectrum = hint.passed(np.arange(1, BANDS + 1) / (2 * BANDS))
        stated = spectrum + hint.electronic_variance / self.cells.counts[:, None]
        # The dimmest rays make most of an image's noise.
        weights = (self.weights + 1e-12) / self.cells.counts[:, None]
        errors = np.log(self._expected()[0] / stated)
        return float(np.sqrt(np.average(errors**2, weights=weights)))
