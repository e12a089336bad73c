"""Every kind of data set that a config may name."""

from typing import Annotated

from pydantic import Field

from frequencyct.pipeline.datasets.demo import Demo
from frequencyct.pipeline.datasets.phantom import Phantom
from frequencyct.pipeline.datasets.table import Table

AnyDataset = Annotated[Demo | Phantom | Table, Field(discriminator="source")]
