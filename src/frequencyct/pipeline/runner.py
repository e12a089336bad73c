"""The one runner, which fits and applies a method for the command, the API and a study."""

import logging
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from frequencyct.bars import bar
from frequencyct.io.progress import FinishedSlice, Progress
from frequencyct.methods.base import Budget, Method, Settings, State
from frequencyct.methods.registry import DEFAULT_METHOD, MethodChoice, find_method
from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.preprocess.repairs import Repairs
from frequencyct.physics.projection.backends import projector
from frequencyct.pipeline.devices import (
    choose_device,
    explaining_memory,
    peak_megabytes,
    stopwatch,
    threads,
)
from frequencyct.pipeline.fingerprint import class_digest, without_paths
from frequencyct.pipeline.finishing import finish, mixed, unchanged
from frequencyct.pipeline.holding_back import held_back
from frequencyct.pipeline.sampling import training_sample
from frequencyct.pipeline.sources.base import LoadedSlice, Source
from frequencyct.pipeline.torch_state import plain_torch
from frequencyct.pipeline.workers import in_workers, worker_count
from frequencyct.scan import InputError, Scan, as_array, derive_seed, require

log = logging.getLogger(__name__)

_BUFFERS = ("running_mean", "running_var", "num_batches_tracked")


Measure = Callable[[Scan, Array, Array], Sequence[float]]
"""A function of a one-slice scan, and of its finished images before and after denoising."""


class _Ready(NamedTuple):
    """A slice on which the host has done its share of the work."""

    scan: Scan
    method: Method[Any]
    apply: Callable[[State], Array]
    seconds: float


@dataclass(frozen=True)
class Runner:
    """A method with its settings, seed and device."""

    method: type[Method[Any]]
    settings: Settings
    seed: int = 0
    device: str = "cpu"
    strength: float = 1.0
    """The share of the method's change that is applied."""
    foreign: bool = False
    """Whether the state that it is given was fitted to another input."""

    @classmethod
    def named(
        cls,
        method: MethodChoice = DEFAULT_METHOD,
        settings: Mapping[str, Any] | None = None,
        budget: Budget = "quick",
        seed: int = 0,
        device: str = "auto",
        strength: float = 1.0,
    ) -> Self:
        found = find_method(method)
        require(settings, Mapping | None, "settings", "a dict")
        require(seed, Integral, "the seed", "a whole number")
        require(strength, Real, "the strength", "a number")
        if not 0 <= strength <= 1:
            raise InputError(f"the strength is a share from 0 to 1, not {strength:g}")
        if reason := found.unavailable():
            raise InputError(f"{found.name} cannot run: {reason}")
        chosen = found.configure(budget, settings)
        return cls(found, chosen, int(seed), choose_device(str(device)), float(strength))

    def record(self) -> dict[str, Any]:
        """Return what decides a result besides its input. It is stored beside the result."""
        return {
            "method": self.method.name,
            "method_code": class_digest(self.method, __name__),
            "settings": without_paths(self.settings),
            "seed": self.seed,
            "device": self.device,
            "strength": self.strength,
        }

    def run(
        self,
        source: Source,
        finished: Progress | dict[int, FinishedSlice],
        *,
        indices: Sequence[int] | None = None,
        state: State | None = None,
        sinograms: bool = False,
        measure: Measure | None = None,
    ) -> None:
        """Denoise the slices that `finished` lacks, and add each to it as it is done.

        Args:
            source: The input.
            finished: The results by their index, in memory or on disk.
            indices: The slices to denoise. By default, all of them.
            state: The result of an earlier fit that the slices share. By default, a method that
                needs one is fitted to the source first.
            sinograms: Whether to keep each slice's denoised sinogram, if the method has one.
            measure: What to work out of each slice, while it is with its worker.
        """
        wanted = range(len(source)) if indices is None else indices
        pending = [index for index in wanted if index not in finished]
        if done := len(wanted) - len(pending):
            log.info("resuming: %d of %d slices are done", done, len(wanted))
        if not pending:
            return
        if state is None and self.method.regime != "slice":
            state = self.fit(
                source, finished.checkpoint if isinstance(finished, Progress) else None
            )
        source.expect(pending)
        options = dict(state=state, sinograms=sinograms, measure=measure)
        with self._working(), closing(self._batches(source, pending, options)) as batches:
            results = (item for batch in batches for item in batch.items())
            for index, result in bar(
                results, self.method.name, "slice", total=len(pending), done=done
            ):
                finished[index] = result._replace(image=source.output(result.image))

    def fit(self, source: Source, checkpoint: Path | None = None) -> State:
        """Fit the state that a source's slices share, to a sample of them."""
        with self._working():
            sample = training_sample(source, self.method.learns_from_neighbours)
        log.info("fitting %s to %d slices", self.method.name, sum(map(len, sample)))
        return self.fit_scans(sample, checkpoint)

    def fit_scans(self, scans: Sequence[Scan], checkpoint: Path | None = None) -> State:
        """Fit one state to all of these scans, such as those of a study's training patients."""
        with self._working():
            return self._instance("shared", checkpoint).fit([*map(self._checked, scans)])

    def _batches(
        self, source: Source, pending: list[int], options: dict[str, Any]
    ) -> Generator[dict[int, FinishedSlice], None, None]:
        slices = ({index: source.load(index)} for index in pending)
        if self.device != "cpu":
            yield from self._on_device(slices, len(pending), source.geometry, options)
            return
        # The first slice shows how much memory a worker will need.
        yield self._denoise(next(slices), **options)
        # One small network keeps few threads busy, so each core takes its own slices. Plain
        # filters are over too soon to be worth a process.
        work, brief = partial(self._denoise, **options), self.method.role == "control"
        yield from in_workers(work, slices, worker_count(len(pending)), threads=brief)

    def _on_device(
        self,
        slices: Iterator[dict[int, LoadedSlice]],
        count: int,
        geometry: Geometry,
        options: dict[str, Any],
    ) -> Iterator[dict[int, FinishedSlice]]:
        """The host's cores get single slices ready, and the device takes them in batches."""
        prepare = partial(self._prepare, shared=options["state"] is not None)
        size, first = self._instance(0).slices_at_once(geometry), prepare(next(slices))
        with closing(in_workers(prepare, slices, worker_count(count))) as ahead:
            ready = chain(first.items(), (item for one in ahead for item in one.items()))
            while batch := dict(islice(ready, size)):
                yield self._complete(batch, **options)

    def _denoise(
        self, batch: dict[int, LoadedSlice], state: State | None, **options: Any
    ) -> dict[int, FinishedSlice]:
        return self._complete(self._prepare(batch, state is not None), state, **options)

    def _prepare(self, batch: dict[int, LoadedSlice], shared: bool) -> dict[int, _Ready]:
        """A method that is fitted to each slice treats every one as it would a lone slice.

        That includes its seed, so a slice gives the same image wherever it lies in a stack.
        """
        ready = {}
        for index, loaded in batch.items():
            scan, elapsed = self._checked(loaded()), stopwatch(self.device)
            method = self._instance(scan.numbers[0] if shared else 0)
            ready[index] = _Ready(scan, method, method.prepare(scan), elapsed())
        return ready

    def _complete(
        self,
        batch: dict[int, _Ready],
        state: State | None,
        sinograms: bool,
        measure: Measure | None,
    ) -> dict[int, FinishedSlice]:
        with explaining_memory(self.device):
            elapsed, results = stopwatch(self.device), {}
            scans = [one.scan for one in batch.values()]
            states = self._instance(0).fit_each(scans) if state is None else [state] * len(scans)
            fit_seconds = elapsed() / len(scans)
            for (index, ready), own in zip(batch.items(), states, strict=True):
                elapsed, scan = stopwatch(self.device), ready.scan
                attenuation, sinogram = self._apply(ready, own, sinograms)
                if sinogram is not None:
                    sinogram = mixed(scan.sinogram[0], sinogram, self.strength)
                before = image = finish(scan, attenuation)
                seconds = ready.seconds + fit_seconds + elapsed()
                if (measure or self.strength != 1) and not self.method.changes_nothing:
                    before = unchanged(scan, self.device)
                image = mixed(before, image, self.strength)
                results[index] = FinishedSlice(
                    number=scan.numbers[0],
                    image=image,
                    sinogram=sinogram,
                    seconds=seconds,
                    measures=measure(scan, before, image) if measure else (),
                    parameters=_parameters(own),
                    peak_mb=peak_megabytes(),
                    repairs=Repairs.total(scan.repairs),
                )
        return results

    def _apply(self, ready: _Ready, state: State, sinograms: bool) -> tuple[Array, Array | None]:
        """Return a one-slice scan's denoised attenuation and, if it is wanted, its sinogram."""
        scan, method = ready.scan, ready.method
        result = _one_slice(ready.apply(state), method, scan)
        physics, in_rays = projector(scan.geometry, self.device), method.domain == "sinogram"
        image = physics.fbp(result) if in_rays else result
        if self.foreign and not method.restrains_itself:

            def denoiser(nudged: Scan) -> Array:
                other = _one_slice(method.apply(state, nudged), method, nudged)
                return physics.fbp(other) if in_rays else other

            free, image = image, held_back(scan, image, denoiser, self.device)
            result = result + physics.forward(image - free) if in_rays and sinograms else result
        if not sinograms or not (in_rays or method.projects_result):
            return image, None
        return image, result if in_rays else physics.forward(image)

    def _checked(self, scan: Scan) -> Scan:
        """Give a method the noise that the data bear out. A plain filter has no use for it."""
        return scan if self.method.role == "control" else scan.with_measured_noise()

    def _instance(self, name: object, checkpoint: Path | None = None) -> Method[Any]:
        return self.method(self.settings, derive_seed(self.seed, name), self.device, checkpoint)

    @contextmanager
    def _working(self) -> Iterator[None]:
        with (
            threads(self.settings.wants_threads()),
            plain_torch(self.device),
            explaining_memory(self.device),
        ):
            yield


def _one_slice(returned: object, method: Method[Any], scan: Scan) -> Array:
    """Check what a method has returned for a one-slice scan, and return that slice."""
    g, stack = scan.geometry, as_array(returned, f"the result of {method.name}")
    shape = {"sinogram": (1, g.views, g.channels), "image": (1, g.pixels, g.pixels)}
    if method.domain not in shape:
        raise InputError(f'the domain of {method.name} must be "sinogram" or "image"')
    if stack.shape != shape[method.domain]:
        raise InputError(
            f"{method.name} returned the shape {stack.shape}, where its domain, {method.domain}, "
            f"calls for {shape[method.domain]}"
        )
    _check_bounded(result := stack[0].astype(np.float32, copy=False), method, scan)
    return result


def _check_bounded(result: Array, method: Method[Any], scan: Scan) -> None:
    """No pixel attenuates more than the rays through it. NaN fails this test too."""
    length = scan.geometry.pixel_mm if method.domain == "image" else 1
    if scan.image is None or method.domain == "sinogram":
        most = np.abs(scan.sinogram).max()
    else:
        most = np.abs(scan.image).sum(-1).max() * length
    if not np.abs(result).max() * length <= 3 * most + 1:
        raise FloatingPointError(f"{method.name} diverged: its output is far outside the data")


def _parameters(state: State | None) -> int:
    """Count the learned numbers in a state."""
    named = state.items() if isinstance(state, Mapping) else ()
    return sum(
        math.prod(getattr(x, "shape", ())) for key, x in named if not str(key).endswith(_BUFFERS)
    )
