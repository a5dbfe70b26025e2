"""Whole files, reserved names and scratch folders."""

import errno
import os
import subprocess
import sys
import tempfile

import pytest

from coensemble._utils.atomic import new_folder_atomically, write_atomically
from coensemble._utils.errors import RunError
from coensemble._utils.scratch import reserve, scratch_folder


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path_factory, monkeypatch):
    folder = str(tmp_path_factory.mktemp("temporary"))
    monkeypatch.setattr(tempfile, "tempdir", folder)
    monkeypatch.setenv("TMPDIR", folder)


def another_run(code, folder):
    """Start a process that runs `code`, prints a line and waits."""
    imports = "from pathlib import Path; from coensemble._utils.scratch import *"
    arguments = [sys.executable, "-c", f"{imports}\n{code}; print(flush=True); input()"]
    process = subprocess.Popen(arguments, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


def test_a_name_is_reserved_while_its_run_lives(tmp_path):
    with another_run("assert reserve(Path('out'))", tmp_path) as process:
        assert not reserve(tmp_path / "out")
        process.kill()
    assert reserve(tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_appears_under_a_reserved_name_is_kept_beside_ours(tmp_path):
    assert reserve(tmp_path / "out")
    (tmp_path / "out").write_text("theirs")
    with pytest.raises(RunError, match="the result is in"), write_atomically(tmp_path / "out") as f:
        f.write(b"ours")
    assert (tmp_path / "out").read_text() == "theirs"
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["ours", "theirs"]


@pytest.mark.parametrize("parent", ["Path()", "None"])
def test_the_scratch_folder_of_a_killed_run_is_removed_by_the_next(tmp_path, parent):
    folder = tmp_path if parent == "Path()" else None

    def entries_after_a_run():
        with scratch_folder(folder):
            pass
        return len(os.listdir(folder or tempfile.gettempdir()))

    code = f"with scratch_folder({parent}) as folder: (folder / 'part').touch()"
    with another_run(code, tmp_path) as process:
        assert entries_after_a_run() == 2
        process.kill()
    assert entries_after_a_run() == 0


@pytest.mark.parametrize(
    ("write", "name"), [(write_atomically, "old"), (new_folder_atomically, "new")]
)
def test_a_full_disk_names_the_output_and_changes_nothing(tmp_path, write, name):
    (tmp_path / "old").write_text("whole")
    with pytest.raises(OSError, match=f"{name}'$"), write(tmp_path / name):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]
