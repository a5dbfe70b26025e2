"""The command for a positive class, tags and several targets."""

import json
from ast import literal_eval
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import command, tagged

FAST = ["--time", "6", "--jobs", "1", "--trials", "0"]


@pytest.fixture
def truth(tmp_path):
    X, tags = tagged(200)
    cells = [" ;".join(sorted(each, reverse=True)) or "None" for each in tags]
    truth = pd.DataFrame(
        {"tags": cells, "price": (3.3 * X.y).round(2), "urgent": np.where(X.z > 0, "yes", "no")}
    )
    is_given = np.random.default_rng(0).random((200, 3)) < [0.35, 0.3, 0.5]
    is_given[:, 2] &= truth.urgent == "yes"
    X.join(truth.where(is_given)).to_csv(tmp_path / "t.csv", index=False)
    X.to_csv(tmp_path / "new.csv", index=False)
    return truth.assign(sets=["; ".join(sorted(each)) or "none" for each in tags])


def read(path):
    return pd.read_csv(path, keep_default_na=False)


def test_three_kinds_of_target_from_questions_to_predictions(tmp_path, truth):
    options = ["-t", "tags", "-t", "price", "-t", "urgent", "--tags", ";", "--positive", "yes"]
    command("suggest", "t.csv", *options, "-n", 12, "-o", "ask.csv", cwd=tmp_path)
    asked = read(tmp_path / "ask.csv")
    answers = truth.iloc[asked.row - 2].reset_index(drop=True)
    asked.assign(tags=answers.tags, price=answers.price, urgent=answers.urgent).to_csv(
        tmp_path / "ask.csv", index=False
    )
    outputs = ["-o", "out.csv", "--save", "m", "--json", "s.json", "--report", "r.html"]
    command("label", "t.csv", *options, "--answers", "ask.csv", *outputs, *FAST, cwd=tmp_path)
    command("predict", "m", "new.csv", "-o", "predicted.csv", cwd=tmp_path)
    filled, predicted = read(tmp_path / "out.csv"), read(tmp_path / "predicted.csv")
    assert (filled.filter(like="_source").iloc[asked.row - 2] == "given").all(axis=None)
    guessed = filled.tags_source == "predicted"
    for table in (filled, predicted):
        assert (table.tags == truth.sets)[guessed].mean() > 0.9
        assert (table.urgent == truth.urgent).mean() > 0.9
        assert (table.price - truth.price).abs().mean() < 1
        assert table.urgent_p_yes[truth.urgent == "yes"].mean() > 0.7
    summaries = json.loads((tmp_path / "s.json").read_text())["targets"]
    assert [[c["name"] for c in each["columns"]] for each in summaries.values()] == [
        list("xyz")
    ] * 3
    assert (tmp_path / "r.html").read_text().count("<main>") == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("label -t urgent", "--positive yes"),
        ("label -t urgent --positive fraud", "No row is labeled 'fraud'"),
        ("suggest -t urgent --positive fraud", "No row is labeled 'fraud'"),
        ("label -t urgent --positive yes --metric f1_macro", "--positive sets the aim"),
        ("label -t tags --tags ; --positive a", "use one of them"),
        ("label -t tags --tags ; --task regression", "contradict"),
        ("label -t tags --tags ; --sets 0.9", "--sets is for classes"),
        ("label -t price --positive 1 --task regression", "--positive is for classes"),
        ("label -t price -t urgent --tags |", "--tags TARGET=|"),
        ("label -t price -t urgent --classes a,b", "Say which target"),
        ("suggest -t urgent --recall 0.8", "name that with --positive"),
        ("review -t price -t urgent", "one target at a time"),
    ],
)
def test_contradictions_get_one_line(tmp_path, truth, words, message):
    verb, *options = words.split()
    result = command(verb, "t.csv", *options, *["--jobs", "1"], cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert message in result.stderr


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "csv"])
def test_tags_in_lists_are_written_as_lists_and_stay_guesses(tmp_path, ending):
    X, tags = tagged(160)
    table = X.assign(tags=[sorted(each) if row < 80 else None for row, each in enumerate(tags)])
    write, load = {
        "parquet": (table.to_parquet, pd.read_parquet),
        "jsonl": (
            partial(table.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True),
        ),
        "csv": (
            partial(table.to_csv, index=False),
            partial(pd.read_csv, converters={"tags": literal_eval}),
        ),
    }[ending]
    write(tmp_path / f"0.{ending}")
    for run in (0, 1):
        words = ["-t", "tags", "--tags", ";", "-o", f"{run + 1}.{ending}", *FAST]
        command("label", f"{run}.{ending}", *words, cwd=tmp_path)
    filled = load(tmp_path / f"2.{ending}")
    assert filled.tags_source.tolist() == ["given"] * 80 + ["predicted"] * 80
    assert np.mean([list(a) == sorted(b) for a, b in zip(filled.tags, tags, strict=True)]) > 0.9
