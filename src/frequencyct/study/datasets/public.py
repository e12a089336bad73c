"""What the data sets that are downloaded have in common."""

import json
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from frequencyct.io.atomic import atomic
from frequencyct.scan import derive_seed
from frequencyct.study.datasets.base import Case, Credit, Dataset, Site

if TYPE_CHECKING:
    from frequencyct.study.datasets.download.idc import Series
    from frequencyct.study.datasets.download.transport import Client

SLICE_BYTES = 530_000
"""The size of an uncompressed DICOM slice of 512² pixels."""
HEADER_BYTES = 10_000
"""The number of bytes read from each DICOM file to index its series."""
IDC_CREDIT = Credit("NCI Imaging Data Commons", "as each collection", "doi:10.1148/rg.230180")


class Size(NamedTuple):
    """The estimated sizes of a data set, in bytes."""

    download: int
    cache: int
    prepared: int
    """The size of one copy of the sinograms and references, before any noise is simulated."""


class Public(Dataset):
    """A data set that is downloaded.

    `prepare` calls `fetch` again, so a file that was damaged in the cache is replaced, never used.
    """

    source: str

    @abstractmethod
    def fetch(self, case: Case, site: Site) -> object:
        """Put the case's files into the cache. No host is contacted if they are there intact."""

    @abstractmethod
    def size(self, cases: list[Case], site: Site) -> Size: ...

    def receipt(self, case: Case, site: Site) -> Path:
        """Return the path of the receipt, the file which records that a case is in the cache.

        Studies that use the same case share its receipt.
        """
        key = derive_seed(case.patient, json.dumps(case.spec, sort_keys=True))
        return receipts(site) / f"{self.source}-{case.name}-{key:016x}.json"

    def download(self, case: Case, site: Site) -> None:
        self.fetch(case, site)
        with atomic(self.receipt(case, site)) as scratch:
            scratch.write_text(json.dumps(case.spec, sort_keys=True))

    def inputs(self, case: Case, site: Site) -> list[Path]:
        return [self.receipt(case, site)]


def cache(site: Site) -> Path:
    return site.cache.expanduser()


def receipts(site: Site) -> Path:
    return cache(site) / "receipts"


def client(site: Site) -> "Client":
    from frequencyct.study.datasets.download.transport import Client

    network = site.network
    return Client(network.connections, network.retries, network.backoff_s, network.timeout_s)


def idc_series(site: Site, uuid: str, count: int | None = None) -> "Series":
    from frequencyct.study.datasets.download.idc import Series

    return Series(client(site), site.network.idc_url, uuid, cache(site), count)


def prepared_bytes(site: Site) -> int:
    """Return the size of the sinogram and reference of one prepared slice of 512² pixels."""
    return 4 * (site.protocol.views * site.protocol.channels + 512**2)
