"""Figures rest on labels that represent the rows to fill, however the labels were made."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK_NUMBERS, blobs, quick_auto

from coensemble import AutoCoEnsembleRegressor, load
from coensemble._evidence import find_repeats, sampling_p_value
from coensemble._evidence.report import accuracy_sentence


def first(truth, n):
    return np.where(np.arange(len(truth)) < n, truth, None)


def holds(model, y, truth):
    low, high = model.summary_["accuracy"]["interval"]
    return low < np.mean((model.transduction_ == truth)[pd.isna(y)]) < high


@pytest.fixture(scope="module")
def sorted_table():
    X, _, truth = blobs(1500, spread=5)
    order = np.argsort(X[:, 0])
    return X[order], truth[order]


@pytest.mark.parametrize("use_unlabeled", [True, False])
def test_the_top_of_a_sorted_table_gives_no_figure(sorted_table, use_unlabeled, tmp_path):
    X, truth = sorted_table
    quick_auto(use_unlabeled=use_unlabeled).fit(X, first(truth, 200)).save(tmp_path / "m")
    model = load(tmp_path / "m")
    summary = model.summary_
    assert summary["accuracy"] == dict.fromkeys(["estimate", "interval", "guessing"]) | {
        "verdict": "unknown"
    }
    assert summary["gain"]["estimate"] is summary["metric"]["score"] is None
    assert {
        each[key] for each in summary["classes"] for key in ("share", "share_interval", "recall")
    } == {None}
    assert model.confidence_threshold(0.3) == np.inf
    assert model.predict_sets(X[-5:]).all()
    assert "not a random sample of the table. Label 40 random rows" in accuracy_sentence(summary)


def test_rows_drawn_at_random_bring_the_figure_back(sorted_table):
    X, truth = sorted_table
    y, origins = first(truth, 200), np.full(len(truth), None)
    rows = quick_auto().fit(X, y).suggest(40, random=True)
    y[rows], origins[rows] = truth[rows], "random"
    model = quick_auto().fit(X, y, origins=origins)
    assert model.summary_["labels"] == {
        "found": 200,
        "chosen": 0,
        "random": 40,
        "representative": 40,
    }
    assert holds(model, y, truth)
    with pytest.raises(ValueError, match="origins must be one of"):
        quick_auto().fit(X, y, origins=["drawn"] * len(y))


def test_suggested_rows_are_noticed_or_set_aside():
    X, _, truth = blobs(2500, spread=4)
    y, origins = first(truth, 100), np.full(len(truth), None)
    model = quick_auto().fit(X, y)
    assert holds(model, y, truth)
    rows = model.suggest(150)
    y[rows], origins[rows] = truth[rows], "chosen"
    assert quick_auto().fit(X, y).summary_["accuracy"]["verdict"] == "unknown"
    model = quick_auto().fit(X, y, origins=origins)
    assert model.summary_["labels"]["representative"] == 100
    assert holds(model, y, truth)


def test_a_table_that_is_sorted_by_its_labels_alone():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1], [80, 720])
    summary = quick_auto().fit(rng.normal(size=(800, 3)), first(truth, 100)).summary_
    assert summary["accuracy"]["verdict"] == "unknown"


@pytest.mark.parametrize("jitter", [0, 0.02])
def test_repeated_labels_do_not_flatter(jitter):
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(900, 5)), rng.integers(2, size=900)
    rows = np.r_[np.tile(np.arange(60), 5), np.arange(60, 900)]
    X, truth = X[rows] + rng.normal(0, jitter, (len(rows), 5)), truth[rows]
    model = quick_auto().fit(X, y := first(truth, 300))
    assert model.summary_["accuracy"]["estimate"] < 0.65
    assert holds(model, y, truth)


def test_repeats_count_where_the_rows_to_fill_repeat_the_labels_too():
    rng = np.random.default_rng(0)
    rows = rng.integers(40, size=1000)
    X, truth = rng.normal(size=(40, 5))[rows], rng.integers(2, size=40)[rows]
    assert find_repeats(X, 300, 0) is None
    assert quick_auto().fit(X, first(truth, 300)).summary_["accuracy"]["estimate"] > 0.95


def test_random_samples_are_seldom_rejected():
    rng, sides = np.random.default_rng(0), (np.arange(60), np.arange(60, 400))
    tables = [np.c_[rng.lognormal(size=(400, 3)), rng.random((400, 20)) < 0.02] for _ in range(100)]
    assert sum(sampling_p_value(X[:, :3], X, *sides) < 0.05 for X in tables) <= 7


def test_numbers_from_a_sorted_table_have_no_interval():
    X = np.sort(np.random.default_rng(0).uniform(1, 9, (400, 1)), axis=0)
    model = AutoCoEnsembleRegressor(candidates=QUICK_NUMBERS, n_jobs=1).fit(
        X, first(X[:, 0] ** 2, 80)
    )
    assert model.summary_["error"]["interval"] is None
    assert model.transduction_intervals_[-1].tolist() == [0, np.inf]
    assert model.transduction_intervals_[0].tolist() == [X[0, 0] ** 2] * 2
