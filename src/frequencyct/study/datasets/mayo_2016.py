"""The 2016 AAPM Low Dose CT Grand Challenge, from its direct link or from your own archive."""

from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from frequencyct.scan import InputError
from frequencyct.study.datasets import public
from frequencyct.study.datasets.base import Case, Credit, Prepared, Site, from_full_dose
from frequencyct.study.datasets.selection import (
    Chosen,
    Neighbours,
    Patients,
    Pin,
    Slices,
    choose_slices,
    header_window,
    read_pins,
    read_slices,
)

if TYPE_CHECKING:
    from frequencyct.study.datasets.download.archive import Archive

_SHARE = "eaw4jddb53keg1bptavvvd1sf4x3pe9h"
_FILE_ID = 856956352254
_PACKED_SLICE_BYTES = 300_000


class MayoPin(Pin):
    instances: int = Field(ge=1)


class Mayo2016(public.Public):
    """The full-dose 3 mm B30 training images. The study simulates their noise."""

    source: Literal["mayo-2016"]
    table: Path
    archive: Path | None = None
    """Your copy of full_3mm.zip. By default it is looked for in the cache's by-hand folder."""
    patients: Patients | None = None
    slices: Slices = 4
    neighbours: Neighbours = 1

    def credits(self) -> list[Credit]:
        name = "AAPM Low Dose CT Grand Challenge (Mayo 2016)"
        return [Credit(name, "none stated; not redistributed", "doi:10.1002/mp.12345")]

    def cases(self, site: Site) -> list[Case]:
        choice = {"slices": self.slices, "neighbours": self.neighbours}
        return [
            Case(
                pin.patient,
                pin.patient,
                pin.split,
                neighbours=self.neighbours > 0,
                spec={"instances": pin.instances, **choice},
            )
            for pin in read_pins(self.table, MayoPin, self.patients).values()
        ]

    def missing(self, site: Site) -> str | None:
        """Return why the data set is left out, unless it is downloaded or an archive is given.

        Its download link is undocumented, so a study never depends on that link working.
        """
        if self._copy(site).exists():
            return None
        if all(self._mark(case, site).exists() for case in self.cases(site)):
            return None
        return (
            "Mayo 2016 has not been downloaded. The download target tries its direct link; "
            "or fetch full_3mm.zip from the AAPM and name it as the data set's archive."
        )

    def download(self, case: Case, site: Site) -> None:
        super().download(case, site)
        self._mark(case, site).touch()

    def size(self, cases: list[Case], site: Site) -> public.Size:
        counts = [case.spec["instances"] for case in cases]
        slices = sum(len(choose_slices(count, self.slices, self.neighbours)[1]) for count in counts)
        download = 0 if self._copy(site).exists() else slices * _PACKED_SLICE_BYTES
        prepared = slices * public.prepared_bytes(site)
        return public.Size(download, slices * public.SLICE_BYTES, prepared)

    def fetch(self, case: Case, site: Site) -> Chosen:
        # In a name like L067_FD_3_1.CT.0002.0001.2015.12.22.(...).IMA, field four numbers slices.
        archive, start = self._open(site), f"{case.patient}_FD_3_".upper()
        named = {PurePosixPath(name).name.upper(): name for name in archive.names}
        names = [named[n] for n in sorted(named) if n.startswith(start) and n.endswith(".IMA")]
        if len(names) != case.spec["instances"]:
            raise InputError(
                f"{archive.place}: it has {len(names)} files named {start}*.IMA, not the "
                f"{case.spec['instances']} pinned. Is it the 3 mm B30 full_3mm.zip?"
            )
        scored, taken = choose_slices(len(names), self.slices, self.neighbours)
        files = archive.extract([names[index] for index in taken])
        return Chosen(files, tuple(taken), tuple(scored))

    def prepare(self, case: Case, site: Site) -> Prepared:
        from frequencyct.study.datasets.download.instances import identify_file

        files, numbers, scored = self.fetch(case, site)
        hu, pixel_mm = read_slices(files)
        found = [getattr(identify_file(file), "number", None) or 0 for file in files]
        if len({instance - number for instance, number in zip(found, numbers, strict=True)}) > 1:
            raise InputError(f"{files[0]}: the archive's names are not in the order of its slices")
        prepared = from_full_dose(hu, pixel_mm, site, numbers, scored)
        return prepared._replace(window_hu=header_window(files[0]))

    def _mark(self, case: Case, site: Site) -> Path:
        """Return the path of the file that marks a case as downloaded.

        Unlike the receipt, this file stays in place while the workflow repeats a download job.
        """
        return self.receipt(case, site).with_suffix(".fetched")

    def _copy(self, site: Site) -> Path:
        if self.archive is None:
            return public.cache(site) / "by-hand" / "full_3mm.zip"
        if not self.archive.expanduser().is_file():
            raise InputError(f"{self.archive}: the Mayo 2016 archive is not a file")
        return self.archive.expanduser()

    def _open(self, site: Site) -> "Archive":
        from frequencyct.study.datasets.download.archive import Archive

        query = f"rm=box_download_shared_file&shared_name={_SHARE}&file_id=f_{_FILE_ID}"
        url = f"{site.network.aapm_url}/index.php?{query}"
        folder = public.cache(site) / "aapm" / "full_3mm.zip"
        return Archive(public.client(site), url, folder, self._copy(site))
