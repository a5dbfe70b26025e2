import json

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, QUICK_NUMBERS, blobs, mixed_table, tickets
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

from coensemble import ActiveLabeler, AutoCoEnsembleRegressor
from coensemble.labeling import _labeler
from coensemble.labeling._answers import Answers


def start(X, *arguments, **options):
    return ActiveLabeler(X, *arguments, **{"candidates": QUICK, "n_jobs": 1} | options)


def answer(labeler, truth, n_rounds, size=20, **how):
    asked = []
    for _ in range(n_rounds):
        rows = labeler.ask(size, **how)
        labeler.tell(rows, truth[rows])
        asked += rows.tolist()
    return asked


def error(labeler, truth):
    rows = np.flatnonzero(pd.isna(labeler.origins()))
    return np.mean(labeler.guess(rows)["guess"].to_numpy() != truth[rows])


def test_chosen_answers_halve_the_errors_and_the_figures_hold():
    X, truth = load_digits(return_X_y=True)
    ours, at_random = start(X), start(X)
    asked = answer(ours, truth, 8)
    answer(at_random, truth, 1, 160, random=True)
    assert len(set(asked)) == 160
    assert error(ours, truth) < 0.6 * error(at_random, truth)
    summary = json.loads(json.dumps(ours.summary_, allow_nan=False))
    low, high = summary["accuracy"]["interval"]
    assert low < 1 - error(ours, truth) < high
    assert 20 <= summary["labels"]["random"] == summary["labels"]["representative"] <= 40
    curve = [point["error"] for point in summary["progress"]["curve"]]
    assert curve[0] > 2 * curve[-1] > 2 * summary["progress"]["gain"] > 0
    model = ours.finish()
    assert model.summary_["labels"] == summary["labels"]
    assert set(summary) == {*model.summary_, "progress"} == set(start(X[:50]).summary_)
    assert model.summary_["warnings"]["unfamiliar_share"] == 0
    assert_array_equal(model.transduction_[asked], truth[asked])


def test_names_give_a_first_guess_and_outlast_the_search():
    X, truth = tickets()
    labeler = ActiveLabeler(X, classes=["fruit", "vehicle", "animal"], n_jobs=1)
    assert error(labeler, truth) < 0.1
    rows = np.flatnonzero(truth != "animal")[:2]
    labeler.tell(rows, truth[rows])
    model = labeler.finish()
    assert model.classes_.tolist() == ["animal", "fruit", "vehicle"]
    # Without its name, a class that has no label would be as unlikely for every row.
    assert roc_auc_score(truth == "animal", model.predict_proba(X)[:, 0]) > 0.7


def test_it_covers_the_table_and_finds_a_rare_class():
    X, _, truth = blobs(2000, centers=6, spread=0.8)
    X[:5], truth[:5] = X[:5] / 50 + X[truth == 0].mean(axis=0) + 2.5, 6
    labeler = start(X)
    assert set(truth[answer(labeler, truth, 1, 10)]) == set(range(6))
    assert 6 in truth[answer(labeler, truth, 3)]
    assert (
        labeler.summary_["progress"]["checks_needed"] == 20 - labeler.summary_["labels"]["random"]
    )


def test_no_round_has_two_near_copies():
    X, _, truth = blobs(200, spread=4)
    copies = np.arange(1000) % 200
    labeler = start(X[copies] + np.random.default_rng(0).normal(0, 1e-3, (1000, 4)))
    for _ in range(4):
        assert len(set(copies[answer(labeler, truth[copies], 1)])) == 20


def test_telling_corrects_adds_classes_and_sets_rows_aside():
    X, _, truth = blobs(60)
    labeler = start(X, np.where(np.arange(60) < 9, np.array(["a", "b", "c"])[truth], None))
    rows = labeler.ask(4)
    assert_array_equal(rows, labeler.ask(4))
    assert not set(rows) & set(labeler.ask(20, waiting=rows))
    labeler.tell(rows, ["B", "new", None, "Can't tell"])
    labeler.tell(0, "new")
    assert labeler.guess([rows[0], 0])["guess"].tolist() == ["b", "new"]
    assert labeler.origins([0]).tolist() == ["found"]
    assert sorted(labeler.ask(99)) == sorted(set(range(9, 60)) - set(rows))
    labeler.forget(rows[2])
    assert rows[2] in labeler.ask(99)
    model = labeler.finish()
    assert (model.classes_.tolist(), model.summary_["rows"]["labeled"]) == (
        ["b", "c", "new"],
        11,
    )


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([1, 2], ["a"], "2 rows but 1 labels"),
        ([1, 30], "ab", "from 0 to 29; got 30"),
        ([-1], ["a"], "got -1"),
        ([1.5], ["a"], "got 1.5"),
        ([True], ["a"], "got True"),
        ([1, 1], ["a", "b"], "both 'a' and 'b'"),
        ([1, 2], ["a", 3], "mixes text"),
        ([1], [["a"]], "text or a number"),
    ],
)
def test_a_mistake_changes_nothing(rows, labels, message):
    labeler = start(blobs(30)[0], classes=["a", "b"])
    before = labeler.answers
    with pytest.raises(ValueError, match=message):
        labeler.tell(rows, labels)
    assert labeler.answers is before


def test_reasons_and_answers_that_look_wrong():
    X, _, truth = blobs(500, spread=1)
    labeler = start(X)
    wrong = answer(labeler, truth, 3)[0]
    labeler.tell([wrong], [(truth[wrong] + 1) % 3])
    assert [each["row"] for each in labeler.summary_["warnings"]["suspect_labels"]] == [wrong]
    labeler.tell([wrong], [truth[wrong]])
    [reason] = labeler.explain([row := labeler.ask(1)[0]])
    assert reason["guess"] == truth[row] == reason["similar"][0]["label"] != reason["runner_up"]


def test_numbers():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(600, 2))
    truth = 10 * X[:, 0] ** 2 + rng.normal(0, 0.3, 600)
    labeler = start(X, candidates=QUICK_NUMBERS)
    answer(labeler, truth, 5)
    model = labeler.finish()
    assert isinstance(model, AutoCoEnsembleRegressor)
    assert model.score(X, truth) > 0.98
    low, high = model.summary_["error"]["interval"]
    assert low < np.std((model.transduction_ - truth)[pd.isna(labeler.origins())]) < high


@pytest.mark.parametrize("kind", ["mixed", "sparse"])
def test_rows_beyond_the_pool(kind):
    X, truth = mixed_table()
    if kind == "sparse":
        X = sparse.hstack([pd.get_dummies(truth).to_numpy(float), sparse.eye(150, 600) / 9], "csr")
    labeler = start(X, encoder="none", pool_size=60)
    answer(labeler, truth, 1)
    labeler.tell(range(20), truth[:20])
    assert error(labeler, truth) < 0.1
    assert len(labeler.ask(150)) == 150 - len(labeler.answers.by_row)
    assert labeler.finish().score(X, truth) > 0.9


def test_a_round_learns_from_a_sample_of_many_labels_and_finish_from_all(monkeypatch):
    monkeypatch.setattr(_labeler, "STARTING_LABELS", 50)
    X, y, truth = blobs(400, keep=0.5, spread=1)
    labeler = start(X, y)
    answer(labeler, truth, 1)
    assert labeler.summary_["rows"] | {"labeled": 70, "unlabeled": 180} == labeler.summary_["rows"]
    assert labeler.finish().summary_["rows"]["labeled"] == 220


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(["a", "b", None]))))
def test_the_last_answer_for_a_row_counts_and_its_first_origin(told):
    answers = Answers(None)
    for n, (row, label) in enumerate(told):
        answers = answers.told(np.array([row]), [label], {row: str(n)})
    assert {row: each.label for row, each in answers.by_row.items()} == dict(told)
    assert all(
        told.index(next(t for t in told if t[0] == row)) == int(each.origin)
        for row, each in answers.by_row.items()
    )
    merged = answers.with_classes(["a", "b"]).renamed("a", "b")
    assert (merged.classes.tolist(), merged.labeled.keys()) == (["b"], answers.labeled.keys())
