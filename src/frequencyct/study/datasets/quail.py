"""Measured micro-CT projections of a quail's chest."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from frequencyct.scan import InputError
from frequencyct.study.datasets import public
from frequencyct.study.datasets.base import Case, Credit, NoiseOrigin, Prepared, Site

_REPOSITORY, _COMMIT = "evelyncueva/synergistic_multi_spectral_ct_dTV", "c55edcfcca40"
_FILES = {
    "low": (1_343_664, "38001c61833f2a6cf8021e9335518ed2"),
    "high": (1_455_102, "6107be9678bf65c9b506360681cb2664"),
}
"""The size and the MD5 of the scan at each tube voltage."""
_RAYS = 720 * 552


class Quail(public.Public):
    """One slice of a quail's chest, measured in a fan beam. It has no reference."""

    source: Literal["quail"]
    voltages: tuple[Literal["low", "high"], ...] = Field(("low", "high"), min_length=1)
    """The scans to use, by their tube voltage."""

    def noise_origin(self) -> NoiseOrigin:
        return "measured"

    def rays(self, site: Site) -> int:
        return _RAYS

    def cases(self, site: Site) -> list[Case]:
        return [
            Case(f"{voltage}-voltage", "quail", spec=self._pin(voltage))
            for voltage in dict.fromkeys(self.voltages)
        ]

    def credits(self) -> list[Credit]:
        return [
            Credit("Quail chest, by Cueva and Ehrhardt", "MPL-2.0", f"github.com/{_REPOSITORY}")
        ]

    def inputs(self, case: Case, site: Site) -> list[Path]:
        return self._at_hand(case, site) or super().inputs(case, site)

    def size(self, cases: list[Case], site: Site) -> public.Size:
        files = sum(case.spec["size"] for case in cases if not self._at_hand(case, site))
        return public.Size(files, files, 12 * _RAYS * len(cases))

    def fetch(self, case: Case, site: Site) -> Path:
        from frequencyct.study.datasets.download.transport import file_md5

        name, size, md5 = (case.spec[key] for key in ("name", "size", "md5"))
        for path in self._at_hand(case, site):
            if file_md5(path) != md5:
                raise InputError(f"{path}: it is not the pinned file; remove it to download that")
            return path
        url = f"{site.network.github_url}/{_REPOSITORY}/{_COMMIT}/data/bird/{name}"
        return public.client(site).save(url, public.cache(site) / "quail" / name, size, md5)

    def prepare(self, case: Case, site: Site) -> Prepared:
        from frequencyct.pipeline.sources.opening import open_input

        return Prepared(open_input(self.fetch(case, site)).scan([0]), None, (0,))

    @staticmethod
    def _pin(voltage: str) -> dict[str, object]:
        name, (size, md5) = (
            f"QuailChestPhantomA{voltage.title()}_ct_project_2d.mat",
            _FILES[voltage],
        )
        return {"name": name, "size": size, "md5": md5}

    @staticmethod
    def _at_hand(case: Case, site: Site) -> list[Path]:
        """Return the case's file if it is in the `data_folder`, or up to two folders below it."""
        if site.data_folder is None:
            return []
        patterns = ("*/" * depth + case.spec["name"] for depth in range(3))
        return [path for each in patterns for path in site.data_folder.expanduser().glob(each)][:1]
