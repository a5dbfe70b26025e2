"""The loop through files: `suggest`, `--answers`, and `label` on its own output."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import QUICK, QUICK_NUMBERS, command, mixed_table
from hypothesis import given
from hypothesis import strategies as st

from coensemble._model.filling import Filling, _sample
from coensemble._tables.files import TableFile, open_table
from coensemble.cli import _label, _learn, _suggest
from coensemble.cli._input import read_inputs
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.labeling._file import AnswersFile
from coensemble.labeling._matching import find_rows, row_keys

DATA = Path(__file__).parents[1] / "data"
LEARNING = Learning(60, 0, 1, [], [], None, None, "none")


@pytest.fixture(autouse=True)
def _quick_search(tmp_path, monkeypatch):
    parameters = _learn.model_parameters
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        _learn,
        "model_parameters",
        lambda learning, data, **more: (
            parameters(learning, data, **more)
            | {"candidates": QUICK_NUMBERS if data.labels.is_numbers else QUICK}
        ),
    )


def options(table, *answers, target="kind", classes=(), unlabeled=None):
    labeling = Labeling(target, unlabeled, [], False, None, list(map(Path, answers)), list(classes))
    return Reading(Path(table), None, None, None, None), [labeling]


def read(path):
    with open_table(Path(path), ["kind"]) as file:
        return file.read().astype(object).replace({"": None}).reset_index(drop=True)


def save(frame, path):
    writers = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    if path.endswith(".jsonl"):
        return frame.to_json(path, orient="records", lines=True, date_format="iso")
    writers[Path(path).suffix](path, index=False)


def label(table, *answers, output="out.csv", filling=None, **more):
    outputs = _label.Outputs(Path(output), None, None, None)
    _, [filled] = _label.fill(
        *options(table, *answers, **more), LEARNING, filling or Filling(), outputs, None
    )
    return read(output), filled.summary


def labels_by_id(table, *answers):
    with read_inputs(*options(table, *answers), 0) as [data]:
        return {int(data.X["id"].iloc[row]): each for row, each in data.answers.items()}


@pytest.fixture
def answered():
    """A table without labels, a file of 30 answers, and those by the row's id."""
    X, truth = mixed_table()
    save(X, "t.csv")
    _suggest.run(*options("t.csv"), LEARNING, 30, Path("a.csv"), False)
    asked = pd.read_csv("a.csv", parse_dates=["seen"])
    asked["kind"] = truth[asked.row - 2]
    save(asked, "a.csv")
    return X, asked, {row.id: (row.kind, row.kind_origin) for row in asked.itertuples()}


def test_the_loop_through_a_workbook_with_the_real_command():
    X, truth = mixed_table()
    save(X, "t.csv")
    common = ["t.csv", "-t", "kind", "--encoder", "none"]
    result = command(
        "suggest", *common, "--classes", "ember, frost,moss", "-n", 120, "-o", "a.xlsx"
    )
    book = openpyxl.load_workbook("a.xlsx")
    sheet, [rule] = book.active, book.active.data_validations.dataValidation
    assert [cell.value for cell in sheet[1][:2]] == ["row", "kind"], result.stderr
    assert str(rule.sqref).startswith("B2:B")
    assert [row[0] for row in book[rule.formula1.split("!")[0]].values] == [
        "ember",
        "frost",
        "moss",
        "can't tell",
    ]
    asked = pd.read_excel("a.xlsx")
    assert asked.kind_guess.isna().equals(asked.kind_origin == "random")
    for row, cell, *_ in sheet.iter_rows(min_row=2):
        cell.value = truth[row.value - 2]
    book.save("a.xlsx")
    said = command("label", *common, "--answers", "a.xlsx", "--explain", "--trials", 0).stdout
    assert "The accuracy of the filled labels is about" in said
    out = read("t.labeled.csv")
    assert (out.kind == truth).mean() > 0.97
    assert set(out.index[out.kind_source == "given"] + 2) == set(asked.row)
    guessed = out[out.kind_source == "predicted"]
    assert (guessed.kind != guessed.kind_runner_up).all()
    nearest = guessed.kind_similar.str.extract(r"row (\d+): (\w+)")
    assert (out.kind[nearest[0].astype(int) - 2].to_numpy() == nearest[1]).all()
    assert (nearest[1] == guessed.kind).mean() > 0.8


def test_answers_may_be_reordered_partial_and_saved_again(answered):
    _, asked, expected = answered
    asked = asked.sample(frac=1, random_state=0).rename(columns=str.upper)
    asked[:10].to_csv("b.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    save(asked.assign(KIND=asked.KIND.mask(np.arange(30) < 8)), "c.xlsx")
    assert labels_by_id("t.csv", "b.csv", "c.xlsx") == expected


@pytest.mark.parametrize("dropped", [[], ["kind_key"], ["row"]])
@pytest.mark.parametrize("is_resaved", [False, True])
def test_answers_follow_their_rows_when_the_table_changes(answered, dropped, is_resaved):
    X, asked, expected = answered
    save(asked.drop(columns=dropped), "a.csv")
    X = X.sample(frac=1, random_state=0)
    if is_resaved:
        X.assign(more=1).to_csv("t.csv", sep=";", decimal=",", date_format="%d.%m.%y", index=False)
    else:
        save(X, "t.csv")
    assert labels_by_id("t.csv", "a.csv") == expected


def test_answers_that_fit_no_row_or_conflict_are_named(answered):
    X, asked, _ = answered
    save(X[X["id"] != asked["id"][3]], "shorter.csv")
    with pytest.raises(ValueError, match=r"row 5 of a\.csv fits no row"):
        labels_by_id("shorter.csv", "a.csv")
    save(asked[["row", "kind", "colour"]], "vague.csv")
    with pytest.raises(ValueError, match="fits several different rows"):
        labels_by_id("shorter.csv", "vague.csv")
    save(asked[:1].assign(kind="other"), "b.csv")
    with pytest.raises(
        ValueError, match=f"row {asked.row[0]} is '{asked.kind[0]}' in a.csv but 'other' in b.csv"
    ):
        labels_by_id("t.csv", "a.csv", "b.csv")
    save(asked.assign(kind_format=2), "newer.csv")
    with pytest.raises(ValueError, match=r"has format 2.*Upgrade"):
        labels_by_id("t.csv", "newer.csv")


def test_suggest_goes_on_from_the_answers_and_never_overwrites_them(answered):
    _, asked, _ = answered
    save(asked.assign(kind=asked.kind.mask(asked.index < 3, "can't tell")), "a.csv")
    _suggest.run(*options("t.csv", "a.csv"), LEARNING, 500, Path("b.csv"), False)
    assert sorted([*asked.row, *pd.read_csv("b.csv").row]) == list(range(2, 152))
    with pytest.raises(ValueError, match="holds 30 answers"):
        _suggest.run(*options("t.csv"), LEARNING, 5, Path("a.csv"), False)
    assert label("t.csv", "a.csv")[1]["rows"]["labeled"] == 27


def test_answers_take_the_type_of_the_tables_labels():
    frame = pd.DataFrame(
        {"x": np.arange(40) % 20 / 3, "kind": pd.array([0, 1] + [None] * 38, "Int64")}
    )
    save(frame, "t.parquet")
    Path("a.csv").write_text("row,kind\n2,0\n19,1\n20,1.0\n")
    out, summary = label("t.parquet", "a.csv", output="o.parquet")
    assert [each["name"] for each in summary["classes"]] == [0, 1]
    assert out.kind[[0, 1, 18, 19, 39]].tolist() == [0, 0, 1, 1, 1]
    assert "replaced the table's own label in row 2" in " ".join(summary["notes"])


def test_answers_of_format_1_still_open():
    shutil.copy(DATA / "answers-1-table.csv", "t.csv")
    with read_inputs(*options("t.csv", DATA / "answers-1.csv"), 0) as [data]:
        found = {data.X.index[row]: tuple(each) for row, each in data.answers.items()}
        assert found == {4: ("billing", "random"), 2: ("=sum", "chosen"), 5: (None, "chosen")}
        assert data.classes == ["=sum", "billing", "unused"]


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12), st.randoms(use_true_random=False))
def test_an_answer_only_ever_goes_to_a_row_with_its_cells(values, random):
    before = pd.DataFrame({"x": values}, index=range(2, len(values) + 2))
    after = before.assign(x=random.sample(values, len(values)))
    lines = pd.DataFrame({"row": before.index.astype(str), "key": row_keys(before)})
    rows = find_rows(AnswersFile("a", lines, before, []), lambda: [after])
    assert after.x[rows].tolist() == values
    assert len(set(rows)) == len(rows)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_label_takes_its_own_output(suffix):
    X, truth = mixed_table()
    save(X.assign(kind=np.where(X.index < 40, truth, None)), f"t{suffix}")
    first, _ = label(f"t{suffix}", output=f"1{suffix}", filling=Filling(sets=0.9))
    first.loc[[50, 51], "kind"] = "typed", None
    save(first, f"1{suffix}")
    second, summary = label(f"1{suffix}", output=f"2{suffix}", filling=Filling(min_confidence=1))
    assert list(second) == list(first)
    assert second.index[second.kind.notna()].tolist() == [*range(40), 50]
    assert (second.kind[50], second.kind_source[50], second.kind_set.isna().all()) == (
        "typed",
        "given",
        True,
    )
    third, again = label(f"2{suffix}", output=f"3{suffix}")
    assert summary["labels"]["chosen"] == again["labels"]["chosen"] == 1
    assert third.kind_source.value_counts().to_dict() == {"predicted": 109, "given": 41}
    assert (third.kind == truth).mean() > 0.9
    save(third.drop(columns="kind_guess"), f"old{suffix}")
    with pytest.raises(ValueError, match="earlier output"):
        label(f"old{suffix}")


def test_a_column_of_the_users_is_not_taken_for_our_guesses():
    X, truth = mixed_table()
    save(X.assign(kind=np.where(X.index < 40, truth, None), kind_guess="mine"), "t.csv")
    with pytest.raises(ValueError, match="already has a column 'kind_guess'"):
        label("t.csv")


def test_guessed_numbers_stay_guesses_when_a_spreadsheet_rounds_them():
    x = np.random.default_rng(0).uniform(0, 50, 80)
    save(pd.DataFrame({"x": x, "kind": np.where(np.arange(80) < 30, x * 2.5, np.nan)}), "t.csv")
    label("t.csv", output="1.csv")
    out = pd.read_csv("1.csv")
    save(out.assign(kind=out.kind.round(1).mask(out.index == 70, 500)), "1.csv")
    assert label("1.csv")[1]["labels"]["chosen"] == 1


@pytest.mark.parametrize(("n_rounded", "n_given"), [(6, 6), (230, 0)])
def test_rounded_guesses_are_counted_over_the_whole_file(monkeypatch, n_rounded, n_given):
    # The first chunk has six guesses, all rounded, and the last has a minority of rounded ones.
    monkeypatch.setattr(TableFile, "chunk_rows", 100)
    is_guess, guess = np.arange(400) >= 94, np.arange(400) + 0.25
    kind = np.where(np.arange(400) < 94 + n_rounded, guess.round(), guess)
    source = np.where(is_guess, "predicted", "given")
    columns = {"kind": kind, "kind_source": source, "kind_guess": np.where(is_guess, guess, np.nan)}
    save(pd.DataFrame({"x": guess, **columns}), "1.csv")
    with read_inputs(*options("1.csv"), 0) as [data]:
        assert pd.notna(data.labels.y[94:]).sum() == n_given


def test_rows_kept_for_another_targets_label_do_not_skew_the_shares(monkeypatch):
    monkeypatch.setattr(_sample, "sampled_rows", lambda _: 400)
    x = np.random.default_rng(1).uniform(size=6000)
    kind = np.where(np.arange(6000) < 150, np.where(x < 0.2, "low", "high"), None)
    other = np.where(x < 0.2, np.where(x < 0.1, "a", "b"), None)
    save(pd.DataFrame({"x": x, "kind": kind, "other": other}), "t.csv")
    reading, [first] = options("t.csv")
    with read_inputs(reading, [first, replace(first, target="other")], 0) as inputs:
        assert (inputs[0].X.x.astype(float) < 0.2).mean() > 0.6
        _, models = _learn.fit(_learn.make_models(LEARNING, inputs), inputs, None, None)
    summary = models[0].summary_
    assert summary["labels"]["representative"] == 150
    assert summary["classes"][1]["share"] == pytest.approx(0.2, abs=0.05)


def test_labels_in_the_second_file_are_given():
    X, truth = mixed_table()
    save(X.assign(kind=truth)[:40], "known.csv")
    save(X.assign(kind=np.where(X.index == 41, "mine", None))[40:], "rest.csv")
    out, summary = label("known.csv", unlabeled=Path("rest.csv"))
    assert (out.kind[1], out.kind_source[:2].tolist()) == ("mine", ["predicted", "given"])
    assert summary["rows"]["labeled"] == 41


def test_a_few_rounded_guesses_are_ambiguous_until_their_source_says_given():
    x = np.random.default_rng(0).uniform(0, 50, 40)
    save(pd.DataFrame({"x": x, "kind": np.where(np.arange(40) < 39, x * 2.5, np.nan)}), "t.csv")
    label("t.csv", output="1.csv")
    out = pd.read_csv("1.csv")
    out.loc[39, "kind"] = round(out.kind[39])
    save(out, "1.csv")
    with pytest.raises(ValueError, match="Row 41 has its guess, rounded"):
        label("1.csv")
    save(out.assign(kind_source="given"), "1.csv")
    assert label("1.csv")[1]["labels"]["chosen"] == 1
