from concurrent.futures import ThreadPoolExecutor

from frequencyct.io.atomic import atomic


def test_writers_of_one_file_take_turns_and_leave_nothing(tmp_path):
    path = tmp_path / "new/count.txt"

    def add_one(_):
        with atomic(path) as scratch:
            scratch.write_text(str(int(path.read_text()) + 1 if path.exists() else 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(400)))
    assert path.read_text() == "400" and list(path.parent.iterdir()) == [path]
