"""Series in the NCI Imaging Data Commons' bucket, which needs no login.

An object's name does not tell which slice it holds. So the start of every object of a series is
read once, and then only the slices that are wanted are fetched.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from frequencyct.study.datasets.download.instances import Instance, identify, instances_under
from frequencyct.study.datasets.download.listing import remembered
from frequencyct.study.datasets.download.transport import Client, DownloadError

HEADER_BYTES = 8192


class _Object(NamedTuple):
    key: str
    size: int
    md5: str | None
    """The object's MD5, or None if it was uploaded in parts, when its ETag is not a checksum."""


class _Entry(NamedTuple):
    instance: Instance
    object: _Object


class Series:
    """One DICOM series in the bucket. `count` is the number of files it must have, if known."""

    def __init__(
        self, client: Client, base_url: str, uuid: str, cache: Path, count: int | None = None
    ) -> None:
        self._client, self._base_url, self._uuid, self._count = client, base_url, uuid, count
        self._folder, self._copy = cache / "idc" / uuid, cache / "by-hand" / uuid

    @property
    def instances(self) -> list[Instance]:
        if self._copy.exists():
            found = list(self._copied)
            with self._explained():
                self._check_count(self._copy, len(found))
            return found
        return [entry.instance for entry in self._entries]

    def fetch(self, uids: list[str]) -> list[Path]:
        """Return the paths of the files with these SOP instance UIDs, downloading them if needed.

        Downloaded files are checked against their MD5.
        """
        known = {instance.uid for instance in self.instances}
        if absent := [uid for uid in uids if uid not in known]:
            place = self._copy if self._copy.exists() else f"the IDC series {self._uuid}"
            raise DownloadError(f"{place} has no slice with the SOP instance UID {absent[0]}")
        if self._copy.exists():
            paths = {instance.uid: path for instance, path in self._copied.items()}
            return [paths[uid] for uid in uids]
        objects = {entry.instance.uid: entry.object for entry in self._entries}
        with self._explained():
            return self._client.each(self._save, [objects[uid] for uid in uids])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DownloadError as error:
            raise DownloadError(
                f"{error}\nTo go on by hand, copy all of s3://idc-open-data/{self._uuid}/ "
                f"(no login is needed) into {self._copy}"
            ) from None

    @cached_property
    def _copied(self) -> dict[Instance, Path]:
        return dict(instances_under(self._copy))

    @cached_property
    def _entries(self) -> list[_Entry]:
        def index() -> list[_Entry]:
            objects = list(self._list())
            if not objects:
                raise DownloadError(f"{self._base_url} has no series {self._uuid}")
            self._check_count(f"{self._base_url}/{self._uuid}/", len(objects))
            return self._client.each(self._identify, objects)

        with self._explained():
            return remembered(self._folder / "index.json", _Entry, index)

    def _check_count(self, place: Path | str, found: int) -> None:
        if self._count not in (None, found):
            raise DownloadError(f"{place} has {found} DICOM files, not the {self._count} pinned")

    def _list(self) -> Iterator[_Object]:
        query = {"list-type": "2", "prefix": f"{self._uuid}/"}
        while True:
            url = f"{self._base_url}/?{urlencode(query)}"
            try:
                page = ElementTree.fromstring(self._client.read(url))
            except ElementTree.ParseError:
                raise DownloadError(f"{url}: the answer is not a listing") from None
            for item in page.iterfind("{*}Contents"):
                key, size, etag = (item.findtext(f"{{*}}{n}", "") for n in ("Key", "Size", "ETag"))
                md5 = re.fullmatch(r'"?([0-9a-f]{32})"?', etag)
                if key.endswith(".dcm"):
                    yield _Object(key, int(size), md5[1] if md5 else None)
            if page.findtext("{*}IsTruncated") != "true":
                return
            query["continuation-token"] = page.findtext("{*}NextContinuationToken", "")

    def _url(self, item: _Object) -> str:
        return f"{self._base_url}/{quote(item.key)}"

    def _identify(self, item: _Object) -> _Entry:
        for length in (HEADER_BYTES, 8 * HEADER_BYTES, item.size):
            start = self._client.read(self._url(item), range(min(length, item.size)))
            if instance := identify(BytesIO(start)):
                return _Entry(instance, item)
        raise DownloadError(f"{self._url(item)}: not a DICOM file")

    def _save(self, item: _Object) -> Path:
        path = self._folder / PurePosixPath(item.key).name
        return self._client.save(self._url(item), path, item.size, item.md5)
