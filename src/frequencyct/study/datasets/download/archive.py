"""Extracting single members of a large zip archive, from its host or from a local copy."""

import io
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipExtFile, ZipFile, ZipInfo

from frequencyct.io.atomic import atomic
from frequencyct.io.zips import check_compression
from frequencyct.study.datasets.download.listing import remembered
from frequencyct.study.datasets.download.transport import Client, DownloadError, ensure, partial

_DAMAGE = (BadZipFile, EOFError, struct.error, zlib.error)
_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the name's and extra field's lengths.


class Member(NamedTuple):
    name: str
    start: int
    stop: int
    """The member's header and compressed bytes lie between the offsets `start` and `stop`."""
    method: int
    packed_size: int
    size: int
    crc: int


class Archive:
    """A zip archive at `url`, whose members are unpacked into `folder`.

    If the local file `copy` exists, it is read in place of `url`.
    """

    def __init__(self, client: Client, url: str, folder: Path, copy: Path) -> None:
        self._client, self._url, self._folder, self._copy = client, url, folder, copy
        self._directory = folder / "directory.json"

    @cached_property
    def names(self) -> list[str]:
        return list(self._members)

    def extract(self, names: list[str]) -> list[Path]:
        """Extract these members, check them against their CRC-32, and return their paths."""
        members = self._members
        with self._explained():
            if absent := [name for name in names if name not in members]:
                raise DownloadError(f"{self.place}: the archive has no member {absent[0]}")
            wanted = [members[name] for name in dict.fromkeys(names)]
            paths = dict(zip(wanted, self._client.each(self._extract, wanted), strict=True))
        return [paths[members[name]] for name in names]

    @property
    def place(self) -> Path | str:
        return self._copy if self._copy.exists() else self._url

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            try:
                yield
            except _DAMAGE as error:
                raise DownloadError(f"{self.place}: not a sound zip archive ({error})") from None
        except DownloadError as error:
            raise DownloadError(
                f"{error}\nTo go on by hand, fetch {self._url} and save it as {self._copy}"
            ) from None

    @cached_property
    def _members(self) -> dict[str, Member]:
        with self._explained():
            if self._copy.exists():
                members = _list(self._copy)
            else:
                members = remembered(
                    self._directory, Member, lambda: _list(_Remote(self._client, self._url))
                )
        return {member.name: member for member in members}

    def _extract(self, member: Member) -> Path:
        path = self._folder / f"{member.crc:08x}-{PurePosixPath(member.name).name}"

        def unpacks(part: Path) -> bool:
            try:
                _unpack(member, part, 0, path)
            except _DAMAGE:
                return False
            return True

        def fetch() -> None:
            check_compression(self.place, member.method)
            if self._copy.exists():
                _unpack(member, self._copy, member.start, path)
            else:
                span = range(member.start, member.stop)
                self._client.resume(self._url, partial(path), span, unpacks).unlink()

        return ensure(path, lambda file: _crc(file) == member.crc, fetch)


def _list(file: "Path | _Remote") -> list[Member]:
    with ZipFile(file) as archive:
        infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
        stops = [info.header_offset for info in infos[1:]] + [archive.start_dir]
    return [
        Member(
            i.filename, i.header_offset, stop, i.compress_type, i.compress_size, i.file_size, i.CRC
        )
        for i, stop in zip(infos, stops, strict=False)
    ]


def _unpack(member: Member, source: Path, offset: int, path: Path) -> None:
    info = ZipInfo(member.name)
    info.compress_type, info.compress_size = member.method, member.packed_size
    info.file_size, info.CRC = member.size, member.crc
    with source.open("rb") as file, atomic(path) as scratch, scratch.open("wb") as target:
        file.seek(offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        shutil.copyfileobj(ZipExtFile(file, "r", info), target)


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
    return crc


class _Remote(io.RawIOBase):
    """A remote file, for which each read is one HTTP request.

    `ZipFile` lists an archive in four or five reads.
    """

    def __init__(self, client: Client, url: str) -> None:
        self._client, self._url = client, url
        self._size, self._at = client.size(url), 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, self._size)[whence] + offset, 0)
        return self._at

    def read(self, size: int = -1) -> bytes:
        span = range(self._at, self._size)[: None if size < 0 else size]
        self._at += len(span)
        return self._client.read(self._url, span)
