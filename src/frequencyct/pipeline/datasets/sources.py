"""Every kind of data set that a config may name."""

from typing import Annotated

from pydantic import Field

from frequencyct.pipeline.datasets.demo import Demo
from frequencyct.pipeline.datasets.phantom import Phantom

AnyDataset = Annotated[Demo | Phantom, Field(discriminator="source")]
