import pytest

from frequencyct.pipeline import fingerprint
from frequencyct.pipeline.runner import Runner

METHOD = """
from frequencyct.methods.fbp import Fbp
from . import helper
class Mine(Fbp):
    name = "mine"
"""


@pytest.mark.parametrize("edited", ["__init__.py", "helper.py", "unused.py"])
def test_the_record_follows_the_code_of_an_outside_method(edited, tmp_path, monkeypatch):
    package = tmp_path / f"outside_{edited[:-3]}"
    package.mkdir()
    for name, code in {"__init__.py": METHOD, "helper.py": "", "unused.py": ""}.items():
        (package / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    runner = Runner.named(f"{package.name}:Mine", device="cpu")
    before = runner.record()
    with (package / edited).open("a") as file:
        file.write("# Edited.\n")
    fingerprint.code_digest.cache_clear()
    assert (runner.record() == before) == (edited == "unused.py")


@pytest.mark.parametrize("method, key", [("red-cnn", "weights"), ("sswl-idn", "perceptual_model")])
def test_the_record_has_the_contents_of_a_file_and_not_its_path(method, key, tmp_path):
    def record(name, content):
        (tmp_path / name).write_text(content)
        return Runner.named(method, {key: str(tmp_path / name)}, device="cpu").record()

    assert record("smith.pt", "a") == record("jones.pt", "a") != record("smith.pt", "b")
