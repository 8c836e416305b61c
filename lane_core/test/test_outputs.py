import os
import shutil
import subprocess
import sys

import pytest

from lane_core import outputs
from lane_core.errors import LanewayError
from lane_core.outputs import Outputs, output_file


def writing(folder):
    return Outputs("draw", folder, ["list.txt", "pictures"], overwrite=True).writing()


def write(folder, text, picture="0.png", then=lambda: None):
    with writing(folder) as place:
        (place / "list.txt").write_text(text)
        (place / "pictures").mkdir()
        (place / "pictures" / picture).write_text(text)
        then()


def texts(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".laneway" not in path.parts)
    return sorted(path.read_text() for path in files)


def test_a_copied_folder_is_still_replaced_and_its_old_files_go(tmp_path):
    write(tmp_path / "first", "old")
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copy)
    write(copy, "new", "1.png")
    assert texts(copy) == ["new", "new"]


def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path):
    write(tmp_path, "old")
    status = (tmp_path / "pictures/0.png").stat()
    (tmp_path / "pictures/0.png").write_text("odd")
    os.utime(tmp_path / "pictures/0.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(LanewayError, match=r"0\.png has changed"):
        write(tmp_path, "new")


def test_a_large_file_is_known_by_its_size_and_time(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "LARGEST_HASHED_BYTES", 2)
    write(tmp_path, "old")
    write(tmp_path, "new")
    os.utime(tmp_path / "list.txt", (0, 0))
    with pytest.raises(LanewayError, match="has changed"):
        write(tmp_path, "end")


@pytest.mark.parametrize(("name", "kept"), [("list.txt", ["old"]), ("pictures/1.png", ["old", "old"])])
def test_what_a_user_saves_during_the_run_is_kept_and_so_is_the_run(tmp_path, name, kept):
    write(tmp_path, "old")
    with pytest.raises(LanewayError, match=name):
        write(tmp_path, "new", "1.png", then=lambda: (tmp_path / name).write_text("mine"))
    assert texts(tmp_path) == ["mine", "new", "new", *kept]


def test_an_interrupted_run_is_replaced(tmp_path):
    with pytest.raises(SystemExit):
        write(tmp_path, "old", then=sys.exit)
    write(tmp_path, "new")
    assert texts(tmp_path) == ["new", "new"]


def test_what_a_killed_run_left_is_set_aside(tmp_path):
    script = (
        "import os, pathlib; from lane_core.outputs import Outputs\n"
        "with Outputs('draw', pathlib.Path(), ['list.txt']).writing() as folder:\n"
        "    (folder / 'list.txt').write_text('cut'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    write(tmp_path, "new")
    write(tmp_path, "newer")
    assert texts(tmp_path) == ["cut", "newer", "newer"]


def test_a_link_is_neither_followed_nor_replaced(tmp_path):
    write(tmp_path / "out", "old")
    (tmp_path / "out/pictures").rename(tmp_path / "archive")
    (tmp_path / "out/pictures").symlink_to(tmp_path / "archive")
    with pytest.raises(LanewayError, match="no record"):
        write(tmp_path / "out", "new")


@pytest.mark.parametrize("damage", [b"", b"{", b"[1]", b"null", b"\xff\x00\xfe", b'{"list.txt": 1}'])
def test_a_damaged_record_vouches_for_nothing(tmp_path, damage):
    write(tmp_path, "old")
    next((tmp_path / ".laneway").iterdir()).write_bytes(damage)
    with pytest.raises(LanewayError, match="another --out"):
        write(tmp_path, "new")
    assert texts(tmp_path) == ["old", "old"]


def test_a_folder_is_not_taken_for_a_file(tmp_path):
    with pytest.raises(LanewayError, match="is a folder"), output_file("draw", tmp_path, overwrite=True):
        pass
