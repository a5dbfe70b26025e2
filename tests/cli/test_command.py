"""The real command, in a process of its own."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, clusters, command, mixed_table

from coensemble._tables.labels import read_classes, split_cells
from coensemble.cli._paths import default_output
from coensemble.model_selection import hide_labels

posix_only = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX signals and limits.")


def as_text(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def write_clusters(path, names="ab", gap=None):
    X, y, truth = clusters(names, gap)
    pd.DataFrame({"x": X[:, 0], "kind": y}).to_csv(path, index=False)
    return truth.tolist()


@pytest.fixture(scope="module")
def labeled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label")
    X, truth = mixed_table()
    X.assign(Kind=hide_labels(truth, 0.3, random_state=0)).to_csv(folder / "t.csv", index=False)
    extras = ["--save", "m", "--report", "r.html", "--json", "s.json"]
    result = command("label", "t.csv", "--target", "kind", *extras, cwd=folder, env=os.environ)
    assert result.returncode == 0, result.stderr
    return folder, result.stdout, truth


def test_label(labeled):
    folder, said, truth = labeled
    before, after = as_text(folder / "t.csv"), as_text(folder / "t.labeled.csv")
    given = before["Kind"] != ""
    assert list(after) == [*before, "Kind_source", "Kind_confidence", "Kind_guess"]
    assert after.assign(Kind=after["Kind"].where(given, ""))[list(before)].equals(before)
    assert (after["Kind"] == truth).mean() > 0.97
    assert after["Kind_source"].tolist() == np.where(given, "given", "predicted").tolist()
    assert after["Kind_confidence"].astype(float).between(0, 1).all()
    for words in (
        "identifier: id",
        "Filled 105 rows",
        "3 classes",
        "unlabeled rows",
        "t.labeled.csv",
    ):
        assert words in said
    verdict = said.split("\n\n")[-1].splitlines()
    assert len(verdict) <= 6
    assert [verdict[i].split()[0] for i in (0, 1, -2, -1)] == ["Filled", "The", "Wrote", "Next,"]
    assert json.loads((folder / "s.json").read_text())["rows"]["filled"] == 105
    assert "Results by class" in (folder / "r.html").read_text()


def test_predict_reads_another_dialect_from_a_pipe(labeled):
    X, truth = mixed_table(seed=1)
    X = X.iloc[:, ::-1].rename(columns=str.upper).assign(extra="007")
    table = X.to_csv(sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    result = command("predict", labeled[0] / "m", "-", input=table)
    out = pd.read_csv(io.StringIO(result.stdout), sep=";", decimal=",", dtype={"extra": str})
    assert list(out) == [*X, "Kind", "Kind_confidence"]
    assert (out["Kind"] == truth).mean() > 0.95
    assert out["Kind_confidence"].between(0, 1).all()
    assert set(out["extra"]) == {"007"}


def test_predict_abstains_keeps_given_labels_and_adds_columns(labeled, tmp_path):
    X = mixed_table(seed=1)[0].assign(kind=None)
    X.loc[0, "kind"] = "mine"
    X.loc[1, ["size", "colour", "note"]] = 1e9, "", ""
    X.to_parquet(tmp_path / "new.parquet")
    options = ["--min-confidence", 0.6, "--probabilities", "--sets", 0.9]
    assert command("predict", labeled[0] / "m", tmp_path / "new.parquet", *options).returncode == 0
    out = pd.read_parquet(tmp_path / "new.labeled.parquet")
    assert out["kind_source"][:3].tolist() == ["given", "abstained", "predicted"]
    assert out["kind"][:2].fillna("").tolist() == ["mine", ""]
    assert np.allclose(out.filter(like="kind_p_")[1:].sum(axis=1), 1, atol=1e-3)
    assert all(row.kind in row.kind_set for row in out[2:].dropna(subset="kind").itertuples())


@pytest.mark.parametrize("names", [["0", "1"], ["007", "-1"]])
def test_labels_are_written_as_typed(tmp_path, names):
    truth = write_clusters(tmp_path / "t.csv", names)
    result = command("label", tmp_path / "t.csv", "-t", "kind", "-o", "-", "--trials", 0)
    assert as_text(io.StringIO(result.stdout))["kind"].tolist() == truth


def test_minus_one_needs_its_option(tmp_path):
    truth = write_clusters(tmp_path / "t.csv", gap=-1)
    arguments = ["label", tmp_path / "t.csv", "-t", "kind", "-o", "-", "--trials", 0]
    assert "--no-label=-1" in command(*arguments).stderr
    assert (
        as_text(io.StringIO(command(*arguments, "--no-label=-1").stdout))["kind"].tolist() == truth
    )


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["a", " ", "NAT", "N/A", "-"], ["a", None, "NAT", "N/A", "-"]),
        (["+", "-", "?", "?"], ["+", "-", None, None]),
        (["a", "", "n/a", "N/A", "N/A"], ["a", None, None, None, None]),
        (["a", "", "#DIV/0!", "NaN", "<NA>"], ["a", None, None, None, None]),
        (["a", "b", "NA"], ["a", "b", None]),
        (["EU", "NA", ""], ["EU", "NA", None]),
        ([1, 2, None], [1, 2, None]),
        ([1, "b", None], ["1", "b", None]),
    ],
)
def test_gaps_in_the_target(cells, labels):
    split = split_cells(pd.Series(cells, dtype=object))
    assert read_classes(split, split.gaps()).tolist() == labels


def test_two_files_and_a_largest_error(tmp_path):
    X, _, truth = blobs(3000, spread=4)
    frame = pd.DataFrame(X, columns=[*"abcd"])
    frame.assign(kind=truth, by="Kim")[:1000].to_excel(tmp_path / "known.xlsx", index=False)
    frame[1000:].to_json(tmp_path / "rest.jsonl", orient="records", lines=True)
    options = ["--unlabeled", "rest.jsonl", "--max-error", 0.05, "--trials", 0]
    result = command("label", "known.xlsx", "-t", "kind", *options, cwd=tmp_path)
    assert "lacks them: by" in result.stdout, result.stderr
    out = pd.read_json(tmp_path / "rest.labeled.jsonl", lines=True)
    filled = out["kind_source"] == "predicted"
    assert (out["kind"].notna() == filled).all()
    assert 0.3 < filled.mean() < 1
    assert (out["kind"] == truth[1000:])[filled].mean() >= 0.95


def test_suggest_gives_spreadsheet_row_numbers(labeled):
    table = as_text(labeled[0] / "t.csv")
    out = as_text(
        io.StringIO(command("suggest", labeled[0] / "t.csv", "-t", "kind", "-n", 7).stdout)
    )
    rows = table.iloc[out["row"].astype(int) - 2]
    assert rows["id"].tolist() == out["id"].tolist()
    assert (len(set(out["row"])), set(rows["Kind"])) == (7, {""})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("label nothing.csv -t kind", "No such file or directory: nothing.csv"),
        ("label t.csv -t knid", "Did you mean 'Kind'"),
        ("label t.csv -t kind -o ./t.csv", "never overwritten"),
        ("label t.csv -t kind -o x --json x", "both be written"),
        ("label t.csv -t kind --report no/r.html", "Cannot write no/r.html"),
        ("label t.csv -t kind --kind size=big", "kind of 'size' must be one of"),
        ("label t.csv -t kind --max-error 5", "between 0 and 1"),
        ("label t.csv -t size --max-error 0.1", "read as numbers"),
        ("label t.csv -t kind --task regression", "finite numbers, but the column 'Kind' holds"),
        ("label t.csv -t kind --save x --candidate helpers:BASELINE", "cannot store"),
        ("predict m t.labeled.csv", "earlier output"),
        ("predict t.csv t.csv", "not a coensemble model"),
        ("predict m s.json", "not a JSON object"),
    ],
)
def test_a_mistake_gets_one_line_before_any_search(labeled, arguments, message):
    folder = labeled[0]
    before = sorted(folder.iterdir())
    result = command(*arguments.split(), cwd=folder)
    assert result.returncode == 1
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)
    assert sorted(folder.iterdir()) == before


def test_an_earlier_output_is_not_replaced_by_default(labeled):
    assert default_output(labeled[0] / "t.csv").name == "t.labeled-2.csv"


@posix_only
def test_a_full_disk_leaves_no_partial_output(labeled, tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    folder = labeled[0]
    assert command("predict", folder / "m", folder / "t.csv", "-o", "-").returncode == 0
    result = command(
        "predict", folder / "m", folder / "t.csv", "-o", tmp_path / "o.csv", preexec_fn=limit
    )
    assert (result.stderr, list(tmp_path.iterdir())) == ("Error: File too large\n", [])


def group_is_alive(group):
    states = subprocess.run(
        ["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True
    ).stdout
    return any(line.split()[0] == str(group) and "Z" not in line for line in states.splitlines())


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_ctrl_c_finishes_with_the_best_model_and_a_kill_leaves_nothing(tmp_path, name):
    write_clusters(tmp_path / "t.csv")
    arguments = [
        sys.executable,
        "-m",
        "coensemble",
        "label",
        "t.csv",
        "-t",
        "kind",
        "--trials",
        "9999",
    ]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(arguments, **options) as process:
        try:
            assert "Tuning...\n" in process.stderr
            (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
            assert (process.wait(60) == 0) == (name == "SIGINT")
            for _ in range(300):
                if not group_is_alive(process.pid):
                    break
                time.sleep(0.1)
            assert not group_is_alive(process.pid)
            assert "Traceback" not in process.stderr.read()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert sorted(os.listdir(tmp_path)) == ["t.csv", *["t.labeled.csv"] * (name == "SIGINT")]


def test_demo():
    without, with_them = map(float, re.findall(r"rows: ([\d.]+)%", command("demo").stdout))
    assert 90 < without < with_them


def test_help_imports_no_heavy_library():
    result = command("label", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "--target" in result.stdout
    assert "typer" in result.stderr
    assert not re.search(r"\b(numpy|pandas|sklearn)\b", result.stderr)


def test_predict_needs_no_scikit_learn():
    script = "import sys, coensemble.cli._predict; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
