import hashlib
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from frequencyct import InputError
from frequencyct.study.datasets.download.archive import Archive
from frequencyct.study.datasets.download.transport import Client, DownloadError, partial

CONTENT = np.random.default_rng(0).bytes(1 << 20)
MD5 = hashlib.md5(CONTENT).hexdigest()


@pytest.fixture
def client():
    return Client(connections=2, retries=3, backoff_s=0, timeout_s=30)


@pytest.fixture
def save(host, client, tmp_path):
    host.files["/file"] = CONTENT

    def run(*faults):
        host.faults["/file"].extend(faults)
        return client.save(f"{host.url}/file", tmp_path / "file", len(CONTENT), MD5)

    return run


def test_broken_transfers_resume_without_fetching_a_byte_twice(host, save):
    assert save(*["truncate"] * 4).read_bytes() == CONTENT
    assert host.sent == len(CONTENT)


@pytest.mark.parametrize(
    "faults", [(429, 503, 500), ("corrupt",), ("truncate", "no-ranges"), ("empty", "empty")]
)
def test_passing_faults_are_overcome(save, faults):
    assert save(*faults).read_bytes() == CONTENT


def test_waits_grow_and_follow_retry_after(host, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    host.files["/file"] = b"content"
    host.faults["/file"].extend(["retry-after", 503, 503, 503])
    assert Client(1, 4, 1.0, 30).read(f"{host.url}/file") == b"content"
    assert waits[0] == 7
    assert all(low <= wait <= low + 1 for wait, low in zip(waits[1:], (2, 4, 8), strict=True))


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        (["corrupt"] * 2, "checksum"),
        (["html"], "web page"),
        ([403], "HTTP 403"),
        ([503] * 4, "HTTP 503"),
        (["empty"] * 4, "breaking off"),
    ],
)
def test_lasting_faults_are_named_and_leave_no_file(save, tmp_path, faults, cause):
    with pytest.raises(DownloadError, match=cause):
        save(*faults)
    assert not (tmp_path / "file").exists()
    assert save().read_bytes() == CONTENT


def test_a_file_damaged_in_the_cache_is_replaced(host, save):
    path = save()
    save()
    assert len(host.requests) == 1
    path.write_bytes(CONTENT[::-1])
    assert save().read_bytes() == CONTENT


def test_jobs_that_want_one_file_fetch_it_once(host, save):
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda _: save(), range(4)))
    assert paths[0].read_bytes() == CONTENT
    assert len(host.requests) == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_download_resumes(host, save, tmp_path):
    host.faults["/file"].append("stall")
    job = multiprocessing.get_context("fork").Process(target=save)
    job.start()
    part, half = partial(tmp_path / "file"), len(CONTENT) // 2
    while job.is_alive() and not (part.exists() and part.stat().st_size == half):
        time.sleep(0.01)
    job.kill()
    job.join()
    assert not (tmp_path / "file").exists()
    assert save().read_bytes() == CONTENT
    assert host.requests[-1][1] == f"bytes={half}-{len(CONTENT) - 1}"


@pytest.fixture
def archive(host, client, tmp_path):
    members = {f"folder{n}/data": CONTENT[n << 17 : (n + 1) << 17] for n in range(8)}
    host.files["/big.zip"] = host.zipped(members)
    return lambda: Archive(client, f"{host.url}/big.zip", tmp_path / "members", tmp_path / "copy")


def test_only_the_wanted_members_are_fetched_and_then_need_no_host(host, archive):
    names = ["folder7/data", "folder0/data"]
    paths = archive().extract(names)
    assert [path.read_bytes() for path in paths] == [CONTENT[7 << 17 :], CONTENT[: 1 << 17]]
    assert host.sent < 0.26 * len(CONTENT)
    host.files.clear()
    for lock in paths[0].parent.glob(".*.lock"):
        lock.unlink()
    changed = paths[0].parent.stat().st_mtime_ns
    assert archive().extract(names) == paths
    assert paths[0].parent.stat().st_mtime_ns == changed, "a full cache may be read-only"


def test_a_damaged_member_is_never_used(host, archive):
    (path,) = archive().extract(["folder0/data"])
    path.write_bytes(bytes(1 << 17))
    host.faults["/big.zip"].extend(["corrupt", "corrupt"])
    with pytest.raises(DownloadError, match="checksum"):
        archive().extract(["folder0/data"])
    assert not path.exists()
    host.faults["/big.zip"].extend(["truncate", 429, "truncate"])
    assert archive().extract(["folder0/data"])[0].read_bytes() == CONTENT[: 1 << 17]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("html", "web page"), ("no-ranges", "does not serve parts"), (None, "not a sound zip")],
)
def test_a_failure_says_what_to_do_by_hand_and_that_works(host, archive, tmp_path, fault, cause):
    whole = host.files["/big.zip"]
    host.faults["/big.zip"].append(fault)
    if fault is None:
        host.files["/big.zip"] = b"<html>An error page that claims to be a zip</html>"
    with pytest.raises(DownloadError, match=cause) as failure:
        archive().extract(["folder0/data"])
    assert f"fetch {host.url}/big.zip and save it as {tmp_path / 'copy'}" in str(failure.value)
    (tmp_path / "copy").write_bytes(whole)
    assert archive().extract(["folder0/data"])[0].read_bytes() == CONTENT[: 1 << 17]


def test_an_unsupported_compression_is_not_taken_for_damage(host, archive):
    content = bytearray(host.files["/big.zip"])
    content[content.rindex(b"PK\1\2") + 10] = 9
    host.files["/big.zip"] = bytes(content)
    with pytest.raises(InputError, match="compression, Deflate64, is not supported"):
        archive().extract(["folder7/data"])
