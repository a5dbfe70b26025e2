"""The compiled kernels against plain Python and against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier

from coensemble._engines.trees import Grower, bootstrap, mean_of_trees
from coensemble.forest._editable import EditableTree


def random_problem(seed, n_rows, *, gaps):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.normal(size=(n_rows, 2)), rng.integers(-1, 2, size=(n_rows, 2))].astype("f4")
    y = (X[:, 0] + X[:, 2] + rng.normal(size=n_rows) > 0) + (X[:, 1] > 1).astype(int)
    X[:, 1:3][rng.random((n_rows, 2)) < 0.2 * gaps] = np.nan
    return X, y, rng.choice([0.25, 1, 3], n_rows)


def impurity(y, weight, right):
    sides = [np.bincount(y[side], weight[side]) for side in (right, ~right)]
    return sum(side.sum() - (side**2).sum() / side.sum() for side in sides) / weight.sum()


def all_splits(X, min_leaf=1):
    for j, column in enumerate(X.T):
        values = np.unique(column[~np.isnan(column)]).astype(float)
        for cut in [*(values[1:] + values[:-1]) / 2, np.inf]:
            for right in (column > cut, ~(column <= cut)):
                if min(right.sum(), (~right).sum()) >= min_leaf:
                    yield j, cut, right


@given(st.integers(0, 9999), st.integers(2, 120), st.booleans(), st.sampled_from([1, 4]))
def test_every_split_is_the_best_one(seed, n_rows, gaps, min_leaf):
    X, y, weight = random_problem(seed, n_rows, gaps=gaps)
    grown = Grower(X, 3, max_features=4, min_leaf=min_leaf).grow(np.arange(n_rows), y, weight, seed)
    tree = EditableTree(grown)
    for index, rows, _ in tree.walk(X):
        node = tree.nodes[index]
        options = [impurity(y[rows], weight[rows], r) for *_, r in all_splits(X[rows], min_leaf)]
        if node.feature >= 0:
            assert impurity(y[rows], weight[rows], node.goes_right(X, rows)) == pytest.approx(
                min(options)
            )
        else:
            assert len(set(y[rows])) == 1 or not options
            assert_allclose(node.counts, np.bincount(y[rows], weight[rows], 3))
            assert_allclose(
                grown.transform(X[rows]) - node.counts / node.counts.sum(), 0, atol=1e-6
            )


@pytest.mark.parametrize("gaps", [False, True])
def test_agrees_with_scikit_learn(gaps):
    X, y, _ = random_problem(0, 20_000, gaps=gaps)
    weight = np.random.default_rng(1).uniform(0.1, 2, len(y))
    theirs = DecisionTreeClassifier(max_depth=5).fit(X, y, weight)
    ours = Grower(X, 3, max_features=4, max_depth=5).grow(np.arange(len(y)), y, weight, 0)
    X_new = random_problem(1, 20_000, gaps=gaps)[0]
    differs = np.abs(ours.transform(X_new) - theirs.predict_proba(X_new)).max(axis=1) > 1e-5
    # Equally good splits in small nodes are broken differently.
    assert differs.mean() < 0.002


@given(st.integers(0, 9999), st.sampled_from([0.01, 0.3, 1.0]))
def test_the_root_split_minimises_equation_4_5(seed, weight):
    X, y, _ = random_problem(seed, 300, gaps=False)
    X, labeled, ones = X[:, :2], np.arange(25), np.ones(25)
    grower = Grower(X, 3, max_features=2, max_depth=1, density_weight=weight)
    root = EditableTree(grower.grow(labeled, y[:25], ones, 0)).nodes[0]
    loss = {}
    for j in range(2):
        cuts = [(cut, right) for _, cut, right in all_splits(X[:25, [j]])]
        h = 1.06 * np.sqrt(2) * X[:, j].std() * 300**-0.2
        density = np.array([np.exp(-(((X[:, j] - cut) / h) ** 2)).sum() for cut, _ in cuts])
        for (_, right), relative in zip(cuts, density / density.max(), strict=True):
            loss[j, right.sum()] = (1 - weight) * impurity(y[:25], ones, right) + weight * relative
    chosen = loss[root.feature, root.goes_right(X, labeled).sum()]
    # The engine's density is binned, which is good to about 1%.
    assert chosen <= min(loss.values()) + 0.01 * weight


@given(st.integers(0, 9999), st.booleans())
def test_a_forest_is_the_mean_of_trees_that_fit_their_rows(seed, random_cuts):
    X, y, _ = random_problem(seed, 200, gaps=True)
    grower = Grower(X, 3, max_features=1, random_cuts=random_cuts)
    trees = [grower.grow(np.arange(200), y, bootstrap(200, seed + k), k) for k in range(3)]
    each = [tree.transform(X) for tree in trees]
    assert_allclose(mean_of_trees(trees)(X), np.mean(each, axis=0), atol=1e-6)
    in_bag = bootstrap(200, seed) > 0
    assert_array_equal(each[0].argmax(axis=1)[in_bag], y[in_bag])


def test_neighbouring_floats_and_signed_zeros():
    one = np.float32(1)
    X = np.array([[-0.0], [0.0], [one], [np.nextafter(one, 2 * one)], [3e38], [-3e38]], "f4")
    y = np.array([0, 0, 1, 0, 1, 1])
    tree = Grower(X, 2, max_features=1).grow(np.arange(6), y, np.ones(6), 0)
    assert_array_equal(tree.transform(X).argmax(axis=1), y)
