"""The files of a Zenodo record."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from frequencyct.study.datasets.download.archive import Archive
from frequencyct.study.datasets.download.listing import remembered
from frequencyct.study.datasets.download.transport import Client, DownloadError


class _File(BaseModel):
    key: str
    size: int
    checksum: str


class _Answer(BaseModel):
    files: list[_File]


@dataclass(frozen=True)
class Record:
    client: Client
    base_url: str
    number: int
    cache: Path

    def archive(self, name: str) -> Archive:
        return Archive(self.client, self._url(name), self._folder / name, self._copy(name))

    def file(self, name: str) -> Path:
        """Download a small file, check it against the record's MD5, and return its path."""
        if self._copy(name).exists():
            return self._copy(name)
        try:
            for file in remembered(self._folder / "files.json", _File, self._list):
                if file.key == name:
                    md5 = file.checksum.removeprefix("md5:")
                    return self.client.save(self._url(name), self._folder / name, file.size, md5)
            raise DownloadError(f"Zenodo record {self.number} has no file {name}")
        except DownloadError as error:
            raise DownloadError(
                f"{error}\nTo go on by hand, fetch {self._url(name)} and save it as "
                f"{self._copy(name)}"
            ) from None

    @property
    def _folder(self) -> Path:
        return self.cache / "zenodo" / str(self.number)

    def _copy(self, name: str) -> Path:
        return self.cache / "by-hand" / name

    def _url(self, name: str) -> str:
        return f"{self.base_url}/records/{self.number}/files/{name}?download=1"

    def _list(self) -> list[_File]:
        url = f"{self.base_url}/api/records/{self.number}"
        try:
            return _Answer.model_validate_json(self.client.read(url)).files
        except ValidationError:
            raise DownloadError(f"{url}: the answer is not a list of files") from None
