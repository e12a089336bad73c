"""LoDoPaB-CT: its own low-dose sinograms, in its own parallel-beam geometry."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from frequencyct.physics.geometry import Array, Geometry
from frequencyct.physics.noise.model import NoiseModel
from frequencyct.scan import InputError, Scan
from frequencyct.study.datasets import public
from frequencyct.study.datasets.base import Case, Credit, NoiseOrigin, Prepared, Site, Split
from frequencyct.study.datasets.selection import Patients, Slices

RECORD = 3384092
MU_MAX_PER_M = 81.35858
"""The constant by which the files' attenuation values and line integrals were divided."""
PIXELS, VIEWS, CHANNELS, PHOTONS = 362, 1000, 513, 4096
_WIDTH_MM = 260.0
_GRID = 512  # FBP fills only the grid's inscribed circle, which must hold the image's corners.
_PER_FILE = 128
_SAMPLE_BYTES = 4 * (VIEWS * CHANNELS + PIXELS**2)
_PACKED_SAMPLE_BYTES = 1_290_000


class _Part(NamedTuple):
    name: str
    patients: int
    samples: int


_PARTS: dict[Split, _Part] = {
    "train": _Part("train", 632, 35_820),
    "tune": _Part("validation", 60, 3522),
    "test": _Part("test", 60, 3553),
}


def geometry() -> Geometry:
    """Return the data set's ODL geometry, for images transposed back to their DICOM orientation.

    ODL indexes an image as (x, y). In the transposed image y runs downwards, which negates the
    angles.
    """
    angles = tuple((-(np.arange(VIEWS) + 0.5) * 180 / VIEWS).tolist())
    pitch = _WIDTH_MM * math.sqrt(2) / CHANNELS
    return Geometry("parallel", angles, CHANNELS, pitch, _GRID, _WIDTH_MM / PIXELS)


class Lodopab(public.Public):
    """The LoDoPaB-CT data set.

    Its slices are shuffled and carry no position, so none has neighbours.
    """

    source: Literal["lodopab"]
    patients: Patients = Field({"test": 10})
    """The number of patients per split, from the first. `tune` is LoDoPaB's validation part."""
    slices: Slices = 4
    """The number of slices per patient. Each patient's first slices are taken."""

    def noise_origin(self) -> NoiseOrigin:
        return "supplied"

    def credits(self) -> list[Credit]:
        licence = f"as in Zenodo record {RECORD} (CC BY 4.0 or ODC-By 1.0)"
        return [Credit("LoDoPaB-CT", licence, "doi:10.1038/s41597-021-00893-z")]

    def cases(self, site: Site) -> list[Case]:
        cases = []
        for split, count in self.patients.items():
            part = _PARTS[split]
            if count > part.patients:
                raise InputError(f"LoDoPaB-CT has {part.patients} {split} patients, not {count}")
            for index in range(count):
                name = f"lodopab-{part.name}-{index:03d}"
                cases.append(Case(name, name, split, spec={"index": index, "slices": self.slices}))
        return cases

    def size(self, cases: list[Case], site: Site) -> public.Size:
        """Estimate the sizes, given that each file holds 128 samples.

        The estimate counts one file per patient, up to the number of samples in the split.
        """
        samples = sum(
            min(_PER_FILE * sum(case.split == split for case in cases), part.samples)
            for split, part in _PARTS.items()
        )
        prepared = len(cases) * self.slices * 4 * (VIEWS * CHANNELS + _GRID**2)
        return public.Size(samples * _PACKED_SAMPLE_BYTES, samples * _SAMPLE_BYTES, prepared)

    def fetch(self, case: Case, site: Site) -> tuple[list[int], list[Path], list[Path]]:
        """Return the patient's samples, and each sample's observation and ground-truth files."""
        from frequencyct.study.datasets.download.zenodo import Record

        record = Record(public.client(site), site.network.zenodo_url, RECORD, public.cache(site))
        part = _PARTS[case.split]
        table = record.file(f"patient_ids_rand_{part.name}.csv")
        try:
            ids = np.loadtxt(table, dtype=int, ndmin=1)
        except ValueError:
            raise InputError(f"{table}: not one patient number a line") from None
        if len(ids) != part.samples or len(np.unique(ids)) != part.patients:
            raise InputError(f"{table}: not {part.samples} samples of {part.patients} patients")
        samples = np.flatnonzero(ids == np.unique(ids)[case.spec["index"]])[: self.slices].tolist()
        observations, truths = (
            record.archive(f"{kind}_{part.name}.zip").extract(
                [f"{kind}_{part.name}_{sample // _PER_FILE:03d}.hdf5" for sample in samples]
            )
            for kind in ("observation", "ground_truth")
        )
        return samples, observations, truths

    def prepare(self, case: Case, site: Site) -> Prepared:
        samples, observations, truths = self.fetch(case, site)
        sinogram = _read(observations, samples, (VIEWS, CHANNELS)) * MU_MAX_PER_M
        truth = _read(truths, samples, (PIXELS, PIXELS)).transpose(0, 2, 1) * MU_MAX_PER_M / 1000
        reference = np.pad(truth, [(0, 0)] + [((_GRID - PIXELS) // 2,) * 2] * 2)
        # The slice numbers are all even, so that no two samples are taken for adjacent slices.
        numbers = tuple(2 * sample for sample in samples)
        scan = Scan(sinogram, geometry(), NoiseModel(PHOTONS, 0), mu_water=None, numbers=numbers)
        return Prepared(scan, reference, numbers, (PIXELS, PIXELS))


def _read(files: list[Path], samples: list[int], shape: tuple[int, int]) -> Array:
    import h5py

    stack = np.empty((len(samples), *shape), np.float32)
    for place, (path, sample) in enumerate(zip(files, samples, strict=True)):
        try:
            with h5py.File(path, "r") as file:
                file["data"].read_direct(stack[place], np.s_[sample % _PER_FILE])
        except (OSError, KeyError, IndexError, TypeError) as error:
            raise InputError(f"{path}: not a file of LoDoPaB-CT: {error}") from None
    return stack
