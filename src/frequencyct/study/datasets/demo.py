"""The one real slice that installs with the study environment."""

from importlib import resources
from pathlib import Path
from typing import Literal

from frequencyct.study.datasets.base import Case, Credit, Dataset, Prepared, Site, from_full_dose


def demo_file() -> Path:
    return Path(str(resources.files("data_store") / "data" / "explicit_VR-UN.dcm"))


class Demo(Dataset):
    """A Pancreas-CT slice, from the pydicom-data package."""

    source: Literal["demo"]

    def cases(self, site: Site) -> list[Case]:
        return [Case("PANCREAS_0001", "PANCREAS_0001")]

    def prepare(self, case: Case, site: Site) -> Prepared:
        from frequencyct.io.images.formats import open_images

        volume = open_images(demo_file())
        upright = volume.read([0])[:, ::-1]  # It is stored upside down.
        return from_full_dose(upright, volume.pixel_mm, site, (0,), (0,))

    def credits(self) -> list[Credit]:
        return [Credit("Pancreas-CT", "CC BY 3.0", "doi:10.7937/k9/tcia.2016.tnb1kqbu")]
