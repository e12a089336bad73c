"""Running a batch's jobs in this process, in the order in which Snakemake would."""

import logging

import numpy as np
import pandas as pd
import pydicom
from inputs import ct_dataset

from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.jobs import Jobs, part_files
from frequencyct.study.batch.run import BatchRun


def write_patient(folder, name, slices=2, **attributes):
    """A series whose files, patient, UID and pixels all follow from the name. Its number is 2."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(name.encode()))
    keys = {"PatientName": name, "PatientID": name, "SeriesInstanceUID": uid_of(name), **attributes}
    for index in range(slices):
        dataset = ct_dataset(rng.normal(0, 20, (32, 32)), index, **keys)
        dataset.save_as(folder / f"{name}{index}.dcm", enforce_file_format=True)
    return folder


def uid_of(name):
    return "1.2." + ".".join(map(str, name.encode()))


class Finished:
    """What a run of a batch has left. `table` has the summary's rows, by name."""

    def __init__(self, results, said, status, redone):
        self.results, self.said, self.status, self.redone = results, said, status, redone
        self.table = (
            pd.read_csv(results / "summary.csv", index_col="name").astype(object).fillna("")
        )
        self.outcomes = list(self.table["outcome"])

    def output(self, name):
        return self.results / self.table.loc[name, "output"]

    def patients(self):
        """The patient of each DICOM result, by the result's name."""
        firsts = self.results.glob("denoised/*/dicom/00001.dcm")
        return {path.parents[1].name: str(pydicom.dcmread(path).PatientName) for path in firsts}

    def contents(self):
        files = filter(lambda path: path.is_file(), self.results.glob("denoised/**/*"))
        return {path: path.read_bytes() for path in files}


def run_batch(inputs, results, **keys):
    batch = Batch(inputs=inputs, results=results, **{"method": "fbp", **keys})
    run = BatchRun(batch)
    run.start()
    log, handler = logging.getLogger("frequencyct"), logging.StreamHandler()
    log.addHandler(handler)
    try:
        for outcome in run.targets():
            attempt, fit = outcome.parent, outcome.with_name("fit")
            jobs = Jobs(batch, attempt.parent.name, attempt)
            jobs.fit(fit)
            for part in part_files(fit):
                jobs.apply(fit, *map(int, part.stem.split("-")), part)
            jobs.join(fit, part_files(fit), outcome)
    finally:
        log.removeHandler(handler)
        said, status = run.finish()
    return Finished(results, said, status, [path.parents[1].name for path in run.targets()])
