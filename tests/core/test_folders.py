import errno
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from syntactic_anomalies import InputError
from syntactic_anomalies.core.folders import FolderFormat, locked

FORMAT = FolderFormat("things", 1, manifest="things.json", command="make")


def write(out, name):
    with FORMAT.writing(out, {}) as folder:
        (folder / name).write_text(name)


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["thesis.tex", "things.json"])
def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="left alone"):
        write(tmp_path, "a")
    assert names(tmp_path) == {name}


def test_our_folder_is_replaced_and_the_users_files_in_it_survive(tmp_path):
    out = tmp_path / "out"
    write(out, "a")
    (out / "notes.txt").write_text("mine")
    write(out, "b")
    write(out, "c")
    assert names(out) == {"c", "notes.txt", "things.json"}
    assert names(tmp_path) == {"out", "out.replaced-1", "out.replaced-2"}


def test_a_replaced_folder_is_kept_aside_unless_it_is_identical(tmp_path, capsys):
    out = tmp_path / "my out"
    for name in "aab":
        write(out, name)
    assert names(tmp_path) == {"my out", "my out.replaced-1"}
    assert names(tmp_path / "my out.replaced-1") == {"a", "things.json"}
    (message,) = capsys.readouterr().err.splitlines()
    assert f"kept in {out}.replaced-1." in message
    subprocess.run(message.split("`")[1], shell=True, check=True)
    assert names(tmp_path) == {"my out"}


def test_a_kill_before_the_earlier_folder_is_set_aside_loses_nothing(tmp_path):
    write(tmp_path / ".out.old", "a")
    write(tmp_path / "other", "b")
    (tmp_path / "other").rename(tmp_path / "out")
    write(tmp_path / "out", "b")
    assert names(tmp_path) == {"out", "out.replaced-1"} and "a" in names(
        tmp_path / "out.replaced-1"
    )


def test_an_edited_card_and_empty_folders_survive(tmp_path):
    out = tmp_path / "out"
    for _ in range(2):
        write(out, "README.md")
    assert names(out) == {"README.md", "things.json"}
    (out / "README.md").write_text("With a licence.")
    (out / ".git/refs").mkdir(parents=True)
    for _ in range(2):
        write(out, "README.md")
    assert [path.read_text() for path in out.glob("README.edited-*")] == ["With a licence."]
    assert (out / ".git/refs").is_dir()


def test_a_mount_point_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: True)
    with pytest.raises(InputError, match="mount point"):
        FORMAT.check_writable(tmp_path)


def test_a_full_disk_gives_one_message_and_leaves_the_earlier_folder(tmp_path):
    out = tmp_path / "out"
    write(out, "a")
    with pytest.raises(InputError, match="is full"), FORMAT.writing(out, {}) as folder:
        (folder / "b").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert names(out) == {"a", "things.json"}
    assert names(tmp_path) == {"out"}


def test_a_kill_between_the_two_renames_loses_nothing(tmp_path):
    out = tmp_path / "out"
    write(out, "a")
    (out / "notes.txt").write_text("mine")
    out.rename(tmp_path / ".out.old")
    write(out, "b")
    assert names(out) == {"b", "notes.txt", "things.json"}


def test_the_working_directory_is_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="working directory"):
        write(tmp_path, "a")


def test_writers_take_turns_though_the_lock_file_is_deleted(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def count(_):
        with locked(tmp_path / "out"):
            before = int(counter.read_text())
            time.sleep(0.002)
            counter.write_text(str(before + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(100)))
    assert counter.read_text() == "100" and names(tmp_path) == {"counter"}
