"""The real command beside another run, and short of memory or disk space."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from helpers import clusters, command, quick_auto

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's limits and devices.")
PREDICT = ["predict", "m", "t.csv"]


@pytest.fixture
def folder(tmp_path):
    """A folder with a table of 60 rows, and a model of it."""
    X, y, _ = clusters("abc")
    table = pd.DataFrame({"x": X[:, 0], "kind": y})
    table.to_csv(tmp_path / "t.csv", index=False)
    quick_auto().fit(table[["x"]], table["kind"]).save(tmp_path / "m")
    return tmp_path


def limit(name, value):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (value, value))


def test_two_runs_at_once_write_two_files(folder):
    def label(seed):
        options = ["-t", "kind", "--trials", 0, "--jobs", 1, "--seed", seed]
        return command("label", "t.csv", *options, cwd=folder).returncode

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(label, [0, 1])) == [0, 0]
    assert sorted(os.listdir(folder)) == ["m", "t.csv", "t.labeled-2.csv", "t.labeled.csv"]


@linux_only
def test_a_small_job_runs_in_two_gigabytes_of_address_space(folder):
    options = ["-t", "kind", "--trials", 0, "--jobs", 2]
    cap = limit("RLIMIT_AS", 2_000_000_000)
    result = command("label", "t.csv", *options, cwd=folder, preexec_fn=cap)
    assert result.returncode == 0, result.stderr
    assert pd.read_csv(folder / "t.labeled.csv")["kind"].tolist() == clusters("abc")[2].tolist()


@linux_only
def test_dev_stdout_appends_to_a_log(folder):
    (folder / "log").write_text("earlier\n")
    with open(folder / "log", "a") as log:
        options = {"capture_output": False, "stdout": log, "check": True}
        command(*PREDICT, "-o", "/dev/stdout", cwd=folder, **options)
    lines = (folder / "log").read_text().splitlines()
    assert lines[0] == "earlier"
    assert [line.split(",")[1] for line in lines[1:62]] == ["kind", *clusters("abc")[2]]


@linux_only
@pytest.mark.parametrize("name", ["o.csv", "o.csv.gz", "o.parquet", "o.xlsx"])
def test_a_failed_write_gives_one_line_and_leaves_the_old_output(folder, name):
    (folder / name).write_text("old")
    result = command(*PREDICT, "-o", name, cwd=folder, preexec_fn=limit("RLIMIT_FSIZE", 100))
    assert result.stderr.startswith("Error: File too large")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert (folder / name).read_text() == "old"
    assert sorted(os.listdir(folder)) == ["m", name, "t.csv"]


@linux_only
def test_standard_output_on_a_full_disk_gives_one_line(folder, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with open("/dev/full", "w") as full:
        options = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        result = command(*PREDICT, "-o", "-", cwd=folder, **options)
    assert result.stderr.startswith("Error: No space left on device. Free some space")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    ("error", "is_bug"),
    [
        ("ValueError('shapes differ')", True),
        ("KeyError(3)", True),
        ("ce.InputError('No such column.')", False),
        ("ce.RunError('Every model failed.')", False),
        ("MemoryError()", False),
        ('RuntimeError("can\'t start new thread")', False),
    ],
)
def test_only_an_internal_error_is_called_a_bug(error, is_bug):
    script = f"import coensemble as ce\nfrom coensemble import cli\ndef app(**_): raise {error}\n"
    script += "cli.app = app\ncli.main()"

    def run(debug):
        options = {"env": os.environ | {"COENSEMBLE_DEBUG": debug}, "capture_output": True}
        return subprocess.run([sys.executable, "-c", script], text=True, **options).stderr

    said = run("")
    assert said.count("\n") == 1
    assert ("a bug in coensemble" in said and "COENSEMBLE_DEBUG=1" in said) == is_bug
    assert "Traceback" in run("1")
