from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import added, blobs, gap_between_bands
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from coensemble import (
    AnnealedForestClassifier,
    CoForestClassifier,
    DensityForestClassifier,
    DensityTreeClassifier,
    ObliqueForestClassifier,
)
from coensemble.forest._annealed import anneal
from coensemble.forest._co_forest import _Concomitants
from coensemble.forest._oblique_split import best_split
from coensemble.forest._sklearn_trees import SklearnGrower
from coensemble.model_selection import hide_labels


def mean_accuracy(model, X, truth, keep, n_splits):
    scores = []
    for seed in range(n_splits):
        model.set_params(random_state=seed).fit(X, hide_labels(truth, keep, random_state=seed))
        scores.append(np.mean(model.transduction_ == truth))
    return np.mean(scores)


def test_the_plain_forest_is_as_accurate_as_scikit_learns():
    X, y = load_digits(return_X_y=True)
    ours = DensityForestClassifier(density_weight=0, random_state=0).fit(X[::2], y[::2])
    theirs = RandomForestClassifier(random_state=0).fit(X[::2], y[::2])
    assert ours.score(X[1::2], y[1::2]) == pytest.approx(theirs.score(X[1::2], y[1::2]), abs=0.015)


def gap_table():
    """Two columns split the labels equally well, but only the first has a gap."""
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 2
    X = np.c_[3 * truth + rng.normal(0, 0.3, 400), rng.normal(size=400)]
    X[:8, 1] = [-2, 2, -1.5, 1.5, -1, 1, -0.5, 0.5]
    return X, np.where(np.arange(400) < 8, truth, None), truth


@pytest.mark.parametrize("cls", [DensityTreeClassifier, DensityForestClassifier])
def test_the_density_picks_the_split_in_the_gap(cls):
    X, y, truth = gap_table()

    def worst(weight):
        models = [cls(density_weight=weight, max_features=None, random_state=s) for s in range(8)]
        return min(model.fit(X, y).score(X, truth) for model in models)

    assert worst(0) < 0.8 < 0.99 < worst(0.01)


def test_density_splits_ignore_units():
    X, y, _ = blobs(spread=5)
    model = DensityTreeClassifier(density_weight=0.2, random_state=0)
    plain = model.fit(X, y).transduction_
    assert_array_equal(model.fit(X * [1e-3, 1, 50, 1e4] + [0, 7, -99, 0], y).transduction_, plain)


def test_laplace_leaves_rank_by_size():
    X, y = np.arange(11.0)[:, None], [0] * 3 + [1] * 8
    proba = DensityTreeClassifier(leaves="laplace").fit(X, y).predict_proba([[0], [9]])
    assert_allclose(proba, [[0.8, 0.2], [0.1, 0.9]], atol=1e-6)


def test_bayes_leaves_are_naive_bayes_until_a_split_pays():
    X, _, y = blobs(29, spread=5)
    model = DensityTreeClassifier(leaves="naive_bayes")
    assert_allclose(
        model.fit(X, y).predict_proba(X), GaussianNB().fit(X, y).predict_proba(X), atol=1e-5
    )
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0)
    assert model.fit(X, y).score(X, y) > GaussianNB().fit(X, y).score(X, y) + 0.15


@pytest.mark.parametrize("sign", [1, -1])
def test_grafting_claims_an_empty_corner(sign):
    # The tree splits on the first column only. Nothing in the leaf of class 1 is above 0 in the
    # second column, whereas the root's many rows there are all of class 0.
    X = np.array([[0, v] for v in range(-5, 40)] + [[1, -1], [1, 0]]) * sign
    y = [0] * 45 + [1, 1]
    probes = np.array([[1, 20], [1, -0.5]]) * sign
    assert DensityTreeClassifier().fit(X, y).predict(probes).tolist() == [1, 1]
    assert DensityTreeClassifier(graft=True).fit(X, y).predict(probes).tolist() == [0, 1]


def test_grafting_moves_no_training_row():
    X, _, y = blobs(400, spread=7)
    plain, grafted = (DensityTreeClassifier(graft=g, random_state=0).fit(X, y) for g in (0, 1))
    assert len(grafted.tree_.nodes) > len(plain.tree_.nodes)
    assert_array_equal(grafted.predict(X), y)


@pytest.mark.parametrize("algorithm", ["li-zhou", "single-step", "balanced"])
def test_co_forest_without_unlabeled_rows_is_the_initial_forest(algorithm):
    X, _, y = blobs(spread=5)
    shared = {"n_estimators": 6, "max_features": "log2", "random_state": 0}
    ours = CoForestClassifier(algorithm=algorithm, **shared).fit(X, y)
    plain = DensityForestClassifier(density_weight=0, **shared).fit(X, y)
    assert_array_equal(ours.predict_proba(X), plain.predict_proba(X))


def test_li_and_zhous_rounds_obey_the_noise_rule():
    X, truth = load_digits(return_X_y=True)
    model = CoForestClassifier(20, algorithm="li-zhou", random_state=0)
    rounds = pd.DataFrame(model.fit(X, hide_labels(truth, 0.2, random_state=0)).rounds_)
    assert rounds["round"].max() > 1
    for _, history in rounds.groupby("tree"):
        steps = [(0.5, 100, 0), *zip(history.error, history.weight, history.rows, strict=True)]
        for (last_error, last_weight, _), (error, weight, rows) in pairwise(steps):
            assert error < last_error
            assert rows > last_weight
            assert error * weight < last_error * last_weight


def test_subtraction_gives_the_vote_of_the_other_trees():
    X, y, _ = blobs(spread=6)
    model = CoForestClassifier(random_state=0)
    data = model._read(X, y, None)[0]
    bagging = model._bagging(data, model._grower(data, data.rows, 2), 7)
    trees, (L, U) = bagging.for_each(bagging.grow), (X[data.labeled], X[data.unlabeled])
    concomitants = _Concomitants(bagging, trees, (L, U), 0.75)
    unlabeled = np.mean([tree.transform(U) for tree in trees[1:]], axis=0)
    votes = sum(trees[k].transform(L) * (bagging.draws(k) == 0)[:, None] for k in range(1, 7))
    out_of_bag = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
    for found, proba in (
        (concomitants.label(0, np.arange(len(U))), unlabeled),
        (concomitants.label_out_of_bag(0), out_of_bag),
    ):
        assert_array_equal(found.rows, np.flatnonzero(proba.max(axis=1) > 0.75))
        assert_array_equal(found.y, proba.argmax(axis=1)[found.rows])
        assert_allclose(found.weight, proba.max(axis=1)[found.rows], atol=1e-5)


def test_a_small_co_forest_beats_a_small_forest():
    X, truth = load_wine(return_X_y=True)
    plain = DensityForestClassifier(6, density_weight=0, max_features="log2")
    ours = CoForestClassifier(algorithm="li-zhou")
    assert mean_accuracy(ours, X, truth, 0.15, 40) > mean_accuracy(plain, X, truth, 0.15, 40)


def test_editing_only_removes_rows():
    X, y, _ = blobs(spread=7)

    def rows(**params):
        model = CoForestClassifier(8, algorithm="single-step", random_state=0, **params).fit(X, y)
        return np.array([each["rows"] for each in model.rounds_])

    plain, edited, adaptive = rows(), rows(editing="always"), rows(editing="adaptive")
    assert (edited <= plain).all()
    assert edited.sum() < plain.sum()
    assert ((adaptive == plain) | (adaptive == edited)).all()
    assert_array_equal(rows(editing="always", n_agree=0), plain)


def test_refitting_on_all_rows_fits_every_label():
    X, y, truth = blobs(spread=7)
    given = pd.notna(y)
    for refit_on, fits_all in (("all", True), ("bootstrap", False)):
        model = CoForestClassifier(4, refit_on=refit_on, random_state=0).fit(X, y)
        assert (model.predict_proba(X[given])[np.arange(60), truth[given]] == 1).all() == fits_all


def test_annealing_goes_from_the_posterior_to_its_mode():
    proba = np.array([[0.5, 0.3, 0.2, 0.0]])
    assert_allclose(anneal(proba, 1), proba, atol=1e-12)
    assert_allclose(anneal(proba, 1e-4), [[1, 0, 0, 0]])


def test_the_annealed_forest_falls_back_when_the_out_of_bag_error_rises():
    outcomes = set()
    for seed in range(8):
        X, y, _ = blobs(keep=0.9, spread=7, seed=seed)
        model = AnnealedForestClassifier(20, random_state=0).fit(X, y)
        plain = DensityForestClassifier(20, density_weight=0, random_state=0).fit(X, y)
        is_plain = np.array_equal(model.predict_proba(X), plain.predict_proba(X))
        assert is_plain == model.kept_supervised_ == (model.oob_errors_[-1] > model.oob_errors_[0])
        outcomes.add(is_plain)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("settings", "gain"), [({"sample": "all", "unlabeled_weight": 0.1}, 0.1), ({}, 0.08)]
)
def test_annealing_widens_the_margin(settings, gain):
    X, y, truth = gap_table()
    X = np.c_[X, X[:, 0] + np.random.default_rng(1).normal(0, 0.3, 400)]
    plain = DensityForestClassifier(density_weight=0, random_state=0).fit(X, y)
    annealed = AnnealedForestClassifier(random_state=0, **settings).fit(X, y)
    margins = [m.predict_proba(X)[np.arange(400), truth].mean() for m in (plain, annealed)]
    assert margins[1] > margins[0] + gain
    assert annealed.score(X, truth) >= plain.score(X, truth)


def test_the_default_co_forest_gains_on_clusters():
    truth = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 20)) + 1.2 * truth[:, None]
    ours, plain = CoForestClassifier(50), DensityForestClassifier(50, density_weight=0)
    assert mean_accuracy(ours, X, truth, 0.05, 10) > mean_accuracy(plain, X, truth, 0.05, 10)


@pytest.mark.parametrize("tree", [DecisionTreeClassifier(max_depth=3), ExtraTreeClassifier()])
def test_a_given_tree_predicts_as_in_scikit_learn(tree):
    X, _, y = blobs(spread=5)
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X).astype(np.float32)
    rows = np.flatnonzero(y != 1)
    ours = SklearnGrower(tree, X, 3).grow(rows, y[rows], np.ones(len(rows)), 7).transform(X)
    theirs = tree.set_params(random_state=7).fit(X[rows], y[rows]).predict_proba(X)
    assert_allclose(ours, np.insert(theirs, 1, 0, axis=1), atol=1e-6)


def test_co_forest_grows_the_given_tree():
    X, y, truth = blobs(centers=2)
    stumps = CoForestClassifier(8, estimator=DecisionTreeClassifier(max_depth=1), random_state=0)
    assert stumps.fit(X, y).score(X, truth) > 0.8
    assert len(stumps.trees_.nodes) == 8 * 3
    assert len(stumps.rounds_) == 8
    with pytest.raises(ValueError, match="must be a DecisionTreeClassifier"):
        CoForestClassifier(estimator=GaussianNB()).fit(X, y)


def test_an_oblique_split_falls_into_the_gap():
    rng, y = np.random.default_rng(0), np.r_[0, 1, np.full(200, -1)]
    for other in np.linspace(3, 8, 6):
        z = np.r_[-0.5, other, rng.uniform(-1, 1, 100), rng.uniform(3, 8, 100)].astype("f4")
        assert (
            0.9 < best_split(z[None], np.arange(202), y, np.ones(202), np.zeros(1, int), 3)[1] < 3.1
        )


def test_an_oblique_forest_fits_its_labels_and_gains_from_a_gap():
    X, y, truth = gap_between_bands()
    model = ObliqueForestClassifier(20, random_state=0)
    assert model.fit(X, truth).score(X, truth) == 1
    assert added(model, X, y, truth) > 0.05


def test_an_oblique_split_prefers_parting_the_labels_to_a_gap_that_does_not():
    rng, y = np.random.default_rng(0), np.r_[np.repeat([0, 1], 10), np.full(400, -1)]
    telling = np.r_[np.linspace(-1, -0.1, 10), np.linspace(0.1, 1, 10), rng.uniform(-1, 1, 400)]
    # Most unlabeled rows are in a cluster of their own, with a single label.
    clustered = rng.normal(0, 0.1, 420) + 5 * np.r_[1, np.zeros(19), np.arange(400) > 10]
    columns = np.array([clustered, telling], "f4")
    assert best_split(columns, np.arange(420), y, np.ones(420), np.arange(2), 3)[0] == 1
