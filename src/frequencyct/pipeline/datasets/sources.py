"""Every kind of data set that a config may name."""

from typing import Annotated

from pydantic import Field

from frequencyct.pipeline.datasets.demo import Demo
from frequencyct.pipeline.datasets.lodopab import Lodopab
from frequencyct.pipeline.datasets.mayo_2016 import Mayo2016
from frequencyct.pipeline.datasets.own_files import OwnFiles
from frequencyct.pipeline.datasets.phantom import Phantom
from frequencyct.pipeline.datasets.series import IdcSeries
from frequencyct.pipeline.datasets.table import Table
from frequencyct.pipeline.datasets.two_detect import TwoDetect

AnyDataset = Annotated[
    Demo | Phantom | Table | IdcSeries | Mayo2016 | Lodopab | TwoDetect | OwnFiles,
    Field(discriminator="source"),
]
