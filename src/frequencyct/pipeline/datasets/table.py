"""Single slices named in a table, from a folder or from the Imaging Data Commons."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel

from frequencyct.io.tables import read_table
from frequencyct.pipeline.datasets import columns
from frequencyct.pipeline.datasets.base import (
    Case,
    Credit,
    Dataset,
    Prepared,
    Site,
    Split,
    from_full_dose,
)
from frequencyct.scan import InputError


class Row(BaseModel):
    role: Annotated[Literal["train", "tune", "test", "neighbour"], columns.AnyCase]
    patient: columns.Patient
    collection: str
    licence: str
    doi: str
    series_uid: columns.Uid
    idc_series_uuid: columns.Uuid
    sop_instance_uid: columns.Uid
    file: str = ""


class Table(Dataset):
    """Full-dose slices, one a row. The study simulates their noise."""

    source: Literal["table"]
    table: Path

    def cases(self, site: Site) -> list[Case]:
        series: dict[str, list[Row]] = {}
        for row in sorted(self._rows(), key=lambda row: (row.patient, row.series_uid)):
            series.setdefault(row.series_uid, []).append(row)
        cases = []
        for uid, rows in series.items():
            patient = rows[0].patient
            siblings = [key for key, others in series.items() if others[0].patient == patient]
            name = patient if len(siblings) == 1 else f"{patient}-{siblings.index(uid) + 1}"
            splits: list[Split] = [row.role for row in rows if row.role != "neighbour"]
            if not splits:
                raise InputError(f"{self.table}: the series {uid} has only neighbour rows")
            scored = sorted(row.sop_instance_uid for row in rows if row.role != "neighbour")
            others = sorted(row.sop_instance_uid for row in rows if row.role == "neighbour")
            spec = {"uuid": rows[0].idc_series_uuid, "scored": scored, "neighbours": others}
            cases.append(Case(name, patient, splits[0], bool(others), spec=spec))
        return cases

    def credits(self) -> list[Credit]:
        found = {row.collection: (row.licence, f"doi:{row.doi}") for row in self._rows()}
        return [Credit(name, *found[name]) for name in sorted(found)]

    def inputs(self, case: Case, site: Site) -> list[Path]:
        assert site.data_folder
        return self._likely_files(case, site.data_folder)

    def prepare(self, case: Case, site: Site) -> Prepared:
        import pydicom

        from frequencyct.io.images import open_images

        headers = {
            path: pydicom.dcmread(path, stop_before_pixels=True) for path in self.inputs(case, site)
        }
        if {h.SOPInstanceUID for h in headers.values()} != {
            *case.spec["scored"],
            *case.spec["neighbours"],
        }:
            raise InputError(f"{site.data_folder}: lacks slices of {case.name}")
        paths = sorted(headers, key=lambda path: int(headers[path].InstanceNumber))
        volumes = [open_images(path) for path in paths]
        numbers = tuple(int(headers[path].InstanceNumber) for path in paths)
        scored = tuple(
            n
            for n, p in zip(numbers, paths, strict=True)
            if headers[p].SOPInstanceUID in case.spec["scored"]
        )
        hu = np.concatenate([volume.read([0]) for volume in volumes])
        return from_full_dose(hu, volumes[0].pixel_mm, site, numbers, scored)

    def _rows(self) -> list[Row]:
        rows = read_table(self.table, Row).items()
        columns.require_unique(self.table, "slice", ((n, r.sop_instance_uid) for n, r in rows))
        for kind, column, cells in (
            ("patient", "spelling", [(n, r.patient, r.patient) for n, r in rows]),
            ("patient", "role", [(n, r.patient, r.role) for n, r in rows if r.role != "neighbour"]),
            ("series", "patient", [(n, r.series_uid, r.patient) for n, r in rows]),
            ("series", "UUID", [(n, r.series_uid, r.idc_series_uuid) for n, r in rows]),
        ):
            columns.require_one(self.table, kind, column, cells)
        return [row for _, row in rows]

    def _likely_files(self, case: Case, folder: Path) -> list[Path]:
        """Where the `file` column points, if the folder is at any level of those paths."""
        wanted = {*case.spec["scored"], *case.spec["neighbours"]}
        found = []
        for row in self._rows():
            if row.sop_instance_uid in wanted:
                parts = PurePosixPath(row.file.replace("\\", "/")).parts
                places = (folder.expanduser().joinpath(*parts[n:]) for n in range(len(parts)))
                found += [path for path in places if path.is_file()][:1]
        return sorted(found)
