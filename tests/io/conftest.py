import numpy as np
import pytest
from inputs import IDENTIFIER, NAME, ct_dataset

from frequencyct.cli import main


@pytest.fixture
def ct_slice():
    """Makes the data set of a CT image."""
    return ct_dataset


@pytest.fixture
def write_slice():
    def write(path, hu, z=0.0, **attributes):
        path.parent.mkdir(parents=True, exist_ok=True)
        ct_dataset(hu, z, **attributes).save_as(path, enforce_file_format=True)
        return path

    return write


@pytest.fixture
def hu():
    """Three noisy slices of an off-centre body, in whole HU, with more columns than rows."""
    row, column = np.indices((40, 48))
    body = np.where(np.hypot((row - 19) / 15, (column - 25) / 19) < 1, 40, -1000)
    return np.rint(body + np.random.default_rng(0).normal(0, 20, (3, 40, 48))).astype(np.float32)


@pytest.fixture
def series(tmp_path, hu, write_slice):
    """Those slices as files whose names run against their positions."""
    for index, image in enumerate(hu):
        write_slice(tmp_path / "series" / f"I{9 - index}", image, 2.5 * index)
    return tmp_path / "series"


@pytest.fixture
def private():
    """Asserts that some bytes or text do not name the patient."""

    def check(content):
        raw = content.encode() if isinstance(content, str) else content
        assert not any(word.encode() in raw for word in (*NAME.split("^"), IDENTIFIER))

    return check


@pytest.fixture
def run():
    def denoise(source, output, *options, method="fbp"):
        arguments = ["denoise", source, output, "--method", method, "-q", *options]
        assert main(list(map(str, arguments))) == 0
        return output

    return denoise


@pytest.fixture
def refusal(tmp_path, capfd, private):
    """Runs a command that must exit with 2 and change nothing, and returns its message."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refuse(source, *options, output=None):
        before = contents()
        arguments = ["denoise", source, output or tmp_path / "new/out.h5", "--method", "fbp"]
        assert main(list(map(str, [*arguments, "-q", *options]))) == 2
        assert contents() == before
        message = capfd.readouterr().err
        private(message)
        assert str(tmp_path) in message or str(source) in message
        return message.replace(str(tmp_path), "")

    return refuse
