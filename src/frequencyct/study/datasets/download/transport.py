"""An HTTP client that retries with back-off, resumes transfers and checks what it saves."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3 import Retry

import frequencyct
from frequencyct.scan import InputError

_BUSY = (429, 500, 502, 503, 504)
_CHUNK = 1 << 16


class DownloadError(InputError):
    """A host did not deliver what was asked of it."""


class Client:
    def __init__(self, connections: int, retries: int, backoff_s: float, timeout_s: float) -> None:
        self._connections, self._retries = connections, retries
        self._backoff_s, self._timeout_s = backoff_s, timeout_s
        # A busy host is retried for minutes, but a failed connection at most twice, so that a
        # machine without a network reports it quickly.
        retry = Retry(
            retries,
            connect=min(retries, 2),
            backoff_factor=backoff_s,
            backoff_jitter=backoff_s,
            status_forcelist=_BUSY,
            raise_on_status=False,
        )
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=connections, max_retries=retry))
        # Zenodo refuses some libraries' default user agents. Compression is turned off because
        # a byte range of a compressed response is of no use.
        self._session.headers["User-Agent"] = f"frequencyct/{frequencyct.__version__}"
        self._session.headers["Accept-Encoding"] = "identity"

    def each[ItemT, ResultT](
        self, work: Callable[[ItemT], ResultT], items: list[ItemT]
    ) -> list[ResultT]:
        """Call `work` on every item, in as many threads as there may be connections."""
        with ThreadPoolExecutor(self._connections) as pool:
            return list(pool.map(work, items))

    def read(self, url: str, span: range | None = None) -> bytes:
        """Return the whole of a small file, or the bytes `span` of a large one."""
        buffer = BytesIO()
        self._append(url, buffer, span)
        return buffer.getvalue()

    def size(self, url: str) -> int:
        with self._get(url, {"Range": "bytes=0-0"}) as response:
            return _served_range(url, response, 0)

    def save(self, url: str, path: Path, size: int, md5: str | None) -> Path:
        """Download a file to `path`, and check its size and MD5.

        No host is contacted if a matching file is there already.
        """

        def sound(file: Path) -> bool:
            return file.stat().st_size == size and md5 in (None, file_md5(file))

        def fetch() -> None:
            self.resume(url, partial(path), range(size), sound).replace(path)

        return ensure(path, sound, fetch)

    def resume(self, url: str, part: Path, span: range, sound: Callable[[Path], bool]) -> Path:
        """Download the bytes of `span` that the file `part` still lacks.

        If the completed file fails the check `sound`, the download starts again, once.
        """
        for _ in range(2):
            with part.open("ab") as file:
                self._append(url, file, span)
            if sound(part):
                return part
            part.unlink()
        raise DownloadError(f"{url}: what arrived failed its checksum, twice")

    def _append(self, url: str, file: IO[bytes], span: range | None) -> None:
        """Download into `file`, and request the remainder whenever a transfer breaks off.

        A broken transfer counts against the limit on retries only if it brought no new bytes.
        """
        failures, most = 0, file.tell()
        while span is None or file.tell() < len(span):
            try:
                self._transfer(url, file, span)
                if span is None:
                    return
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                pass
            failures, most = (0, file.tell()) if file.tell() > most else (failures + 1, most)
            if failures > self._retries:
                raise DownloadError(f"{url}: the transfer keeps breaking off")
            if failures:
                time.sleep(min(self._backoff_s * 2 ** (failures - 1), Retry.DEFAULT_BACKOFF_MAX))

    def _transfer(self, url: str, file: IO[bytes], span: range | None) -> None:
        first = span.start + file.tell() if span else 0
        with self._get(url, {"Range": f"bytes={first}-{span[-1]}"} if span else {}) as response:
            whole = span is None or response.headers.get("Content-Length") == str(span.stop)
            if response.status_code == 200 and whole and not (span and span.start):
                file.seek(0)
                file.truncate()
            else:
                _served_range(url, response, first)
            for chunk in response.iter_content(_CHUNK):
                file.write(chunk)
                file.flush()

    @contextmanager
    def _get(self, url: str, headers: Mapping[str, str]) -> Iterator[requests.Response]:
        try:
            response = self._session.get(url, headers=headers, stream=True, timeout=self._timeout_s)
        except requests.RequestException as error:
            raise DownloadError(f"{url}: no answer ({type(error).__name__})") from None
        with response:
            if not response.ok:
                raise DownloadError(f"{url}: HTTP {response.status_code} {response.reason}")
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise DownloadError(f"{url}: the host sent a web page in place of the file")
            yield response


def _served_range(url: str, response: requests.Response, first: int) -> int:
    """Check that a response starts at byte `first`, and return the size of the whole file."""
    match = re.fullmatch(rf"bytes {first}-\d+/(\d+)", response.headers.get("Content-Range", ""))
    if response.status_code != 206 or not match:
        raise DownloadError(f"{url}: the host does not serve parts of this file")
    return int(match[1])


def file_md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def partial(path: Path) -> Path:
    """Return the path at which a download is kept until it is complete and checked."""
    return path.with_name(f"{path.name}.part")


def ensure(path: Path, sound: Callable[[Path], bool], make: Callable[[], None]) -> Path:
    """Call `make` to create a file, unless it exists and passes the check `sound`.

    A lock lets only one job, of any study, create the file at a time. Using a sound file takes no
    lock, so a complete cache may be read-only.
    """
    if not (path.exists() and sound(path)):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            if not (path.exists() and sound(path)):
                path.unlink(missing_ok=True)
                make()
    return path
