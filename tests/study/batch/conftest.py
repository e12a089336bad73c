from functools import partial

import pytest
from batches import run_batch


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def run(tmp_path):
    return partial(run_batch, results=tmp_path / "results")


@pytest.fixture
def table(folder):
    """Writes the table of inputs, from its lines."""

    def write(*lines):
        (folder / "t.csv").write_text("\n".join(lines))
        return folder / "t.csv"

    return write
