import json

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, clusters, quick_auto
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from coensemble import AutoCoEnsembleClassifier
from coensemble._evidence import (
    Chooser,
    HeldOut,
    class_results,
    error_bounds,
    estimate_accuracy,
    estimate_gain,
)
from coensemble._evidence.report import accuracy_sentence, warning_sentences
from coensemble._utils.statistics import rows_needed, wilson
from coensemble.model_selection import hide_labels


def held_out(y, predicted):
    return HeldOut(np.array(y), np.eye(2)[predicted], np.array(predicted), np.arange(len(y)))


@pytest.fixture(scope="module")
def overlapping():
    X, y, truth = blobs(6000, keep=0.1, centers=4, spread=3.5)
    return quick_auto().fit(X, y), X, pd.isna(y), truth


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_agrees_with_scipy(n, share):
    k = round(n * share)
    assert wilson(k / n, n, 1.645) == pytest.approx(
        binomtest(k, n).proportion_ci(0.9, "wilson"), abs=1e-4
    )


def test_the_gain_counts_the_rows_that_changed():
    y = [0] * 100
    gain = estimate_gain(held_out(y, [1] * 2 + [0] * 98), held_out(y, [0] * 88 + [1] * 12), 10**9)
    assert (gain["estimate"], gain["verdict"]) == (pytest.approx(0.1), "helped")
    same = estimate_gain(held_out(y, y), held_out(y, y), 10**9)
    assert same["interval"][0] < 0 < same["interval"][1]


def test_class_shares_are_debiased():
    # The model calls half of the class 1 rows 0, so counting its labels would give a share of 0.2.
    held = held_out([0] * 60 + [1] * 40, [0] * 80 + [1] * 20)
    result = class_results(held, np.array([60, 40]), np.eye(2)[[0] * 800 + [1] * 200], 1000)[1]
    assert (result["share"], result["recall"], result["precision"]) == (pytest.approx(0.4), 0.5, 1)
    assert 0.3 < result["share_interval"][0] < 0.4 < result["share_interval"][1] < 0.5


def test_the_claims_hold(overlapping):
    model, _, hidden, truth = overlapping
    right = (model.transduction_ == truth)[hidden]
    confidence = model.label_distributions_[hidden].max(axis=1)
    low, high = model.summary_["accuracy"]["interval"]
    assert low < right.mean() < high < low + 0.08
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.03)
    kept = confidence >= model.confidence_threshold(0.03)
    assert 0.3 < kept.mean() < 1
    assert 1 - right[kept].mean() <= 0.03
    assert model.confidence_threshold(1e-9) == np.inf
    json.dumps(model.summary_, allow_nan=False)


def test_prediction_sets_cover(overlapping):
    model, X, hidden, truth = overlapping
    sets = model.predict_sets(X[hidden], 0.97)
    assert sets[np.arange(len(sets)), truth[hidden]].mean() == pytest.approx(0.97, abs=0.015)
    assert sets.any(axis=1).all()
    assert sets.sum(axis=1).mean() < 2


def test_a_random_sample_raises_no_alarm(overlapping):
    warnings = overlapping[0].summary_["warnings"]
    assert (warnings["skewed_sample"], warnings["unfamiliar_rows"]) == (False, [])


def test_random_labels_are_no_better_than_guessing():
    rng = np.random.default_rng(0)
    y = hide_labels(rng.integers(3, size=500), 0.3, random_state=0)
    model = AutoCoEnsembleClassifier().fit(rng.normal(size=(500, 8)), y)
    assert "no better than guessing" in accuracy_sentence(model.summary_)
    assert model.label_distributions_[pd.isna(y)].max(axis=1).mean() < 0.5


def test_few_labels_cannot_tell(caplog):
    X, y, _ = clusters()
    model = quick_auto().fit(X, y)
    assert "too few labels" in accuracy_sentence(model.summary_)
    assert [model.summary_["accuracy"][key] for key in ("estimate", "interval")] == [None, None]
    assert model.confidence_threshold(0.05) == np.inf
    assert "at least 70 labels of rows drawn at random, and there are 10" in caplog.text


def test_wrong_labels_are_pointed_out():
    X, y, truth = blobs(600, spread=1)
    planted = np.flatnonzero(pd.notna(y))[[5, 50, 100]]
    y[planted] = (truth[planted] + 1) % 3
    suspects = quick_auto().fit(X, y).summary_["warnings"]["suspect_labels"]
    assert {each["row"]: each["predicted"] for each in suspects} == {i: truth[i] for i in planted}


def test_a_class_that_nobody_labeled():
    X, y, truth = blobs(1200, centers=4, spread=1)
    y[truth == 3] = None
    model = quick_auto().fit(X, y)
    rows = model.summary_["warnings"]["unfamiliar_rows"]
    assert np.mean(truth[rows] == 3) > 0.95
    assert len(rows) > 250
    assert np.median(model.label_distributions_[truth == 3].max(axis=1)) < 0.6
    assert np.median(model.predict_proba(X[truth == 3]).max(axis=1)) < 0.6
    assert any("unlike any labeled row" in line for line in warning_sentences(model.summary_))


def test_the_accuracy_follows_the_confidence_of_the_filled_rows():
    # Half of the held-out rows are sure and right; the other half are coin tosses.
    confidence, y = np.repeat([0.997, 0.5], 200), np.r_[np.zeros(300, int), np.ones(100, int)]
    held = HeldOut(y, np.c_[confidence, 1 - confidence], np.zeros(400, int), np.arange(400))
    alike, easier = (
        estimate_accuracy(held, np.repeat([0.997, 0.5], counts), 10**6, 0)["estimate"]
        for counts in ([50, 50], [90, 10])
    )
    assert (alike, easier) == pytest.approx((0.75, 0.95), abs=0.01)


@pytest.mark.parametrize(("n_rows", "limit"), [(100, 0.1), (300, 0.05), (1000, 0.2)])
def test_the_guarantee_holds_where_every_threshold_is_just_too_low(n_rows, limit):
    rng, confidence = np.random.default_rng(0), np.linspace(0.99, 0.6, n_rows)
    proba, n_passed = np.c_[confidence, 1 - confidence], 0
    for _ in range(400):
        y = (rng.random(n_rows) < limit).astype(int)
        bounds = error_bounds(HeldOut(y, proba, 0 * y, np.arange(n_rows)), 0)[1]
        n_passed += bounds.min() <= limit
    assert 0.02 < n_passed / 400 < 0.11


@given(st.floats(0.01, 0.3))
def test_as_many_labels_are_needed_as_is_said(limit):
    def best_bound(n):
        return error_bounds(held_out([0] * n, [0] * n), 0)[1].min()

    n_needed = rows_needed(limit)
    assert best_bound(n_needed) <= limit < best_bound(n_needed - 1)


def test_a_rare_class_that_is_ranked_well_is_better_than_guessing():
    rng = np.random.default_rng(0)
    truth = (rng.random(3000) < 0.05).astype(int)
    X = rng.normal(size=(3000, 2)) + truth[:, None] * [1.1, 0]
    summary = quick_auto(metric="roc_auc").fit(X, hide_labels(truth, 0.2, random_state=0)).summary_
    assert summary["accuracy"]["verdict"] == "better_than_guessing"
    assert summary["accuracy"]["auc"] == pytest.approx(summary["metric"]["score"])
    assert f"ROC AUC is {summary['metric']['score']:.2f}" in accuracy_sentence(summary)


def test_suggestions_are_unlabeled_and_uncertain(overlapping):
    model, _, hidden, _ = overlapping
    rows = model.suggest(20)
    assert len(set(rows)) == 20
    assert hidden[rows].all()
    # One in twenty looks for a new class instead.
    assert np.sum(model.label_distributions_[rows].max(axis=1) < 0.7) == 19
    drawn = model.suggest(500, random=True)
    assert hidden[drawn].all()
    confidence = model.label_distributions_.max(axis=1)
    assert confidence[drawn].mean() == pytest.approx(confidence[hidden].mean(), abs=0.02)


def test_suggestions_spread_over_the_doubtful_regions():
    X = np.repeat([[0.0], [10.0], [20.0]], 10, axis=0) + np.arange(30)[:, None] / 100
    doubt, none, is_open = np.repeat([1, 0.9, 0.8], 10), np.zeros(0, int), np.ones(30, bool)
    assert sorted(Chooser(X).choose(3, none, is_open, doubt, none) // 10) == [0, 1, 2]
    assert sorted(Chooser(X).cover(3, none, is_open) // 10) == [0, 1, 2]
    assert len(set(Chooser(X.round()).choose(30, none, is_open, doubt, none))) == 30
