"""A phantom with exact projections, whose reference, unlike a patient's, has no noise."""

from typing import Literal

import numpy as np
from pydantic import Field

from frequencyct.physics.phantoms import (
    TORSO,
    TORSO_FIELD_MM,
    Ellipse,
    draw_ellipses,
    project_ellipses,
)
from frequencyct.physics.units import MU_WATER, to_hu
from frequencyct.scan import Scan
from frequencyct.study.datasets.base import Case, Credit, Dataset, Prepared, Site, Split


class Phantom(Dataset):
    """An abdomen made of ellipses."""

    source: Literal["phantom"]
    pixels: int = Field(512, ge=32, le=2048)
    splits: tuple[Split, ...] = ("test",)
    """The split of each phantom. Each phantom is a tenth smaller than the one before it."""

    def cases(self, site: Site) -> list[Case]:
        return [
            Case(f"torso{index}", f"torso{index}", split, spec={"size": 0.9**index})
            for index, split in enumerate(self.splits)
        ]

    def prepare(self, case: Case, site: Site) -> Prepared:
        geometry = site.protocol.geometry(self.pixels, TORSO_FIELD_MM / self.pixels)
        mu_water, size = site.protocol.mu_water_per_mm, case.spec["size"]
        scale = np.array([mu_water / MU_WATER, size, size, size, size, 1])
        ellipses = [Ellipse(*scale * ellipse) for ellipse in TORSO]
        scan = Scan(project_ellipses(ellipses, geometry)[None], geometry, None, mu_water=mu_water)
        return Prepared(scan, to_hu(draw_ellipses(ellipses, geometry), mu_water)[None], (0,))

    def credits(self) -> list[Credit]:
        return [Credit("Ellipse phantom", "MIT", "this project")]
