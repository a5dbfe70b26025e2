import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.kernel_ridge import KernelRidge
from sklearn.semi_supervised import LabelSpreading

from coensemble import LabelSpreadingClassifier, LaplacianRidgeClassifier, graph
from coensemble._utils.neighbors import nearest
from coensemble.manifold import SmoothBasis
from coensemble.model_selection import hide_labels


@given(st.integers(0, 999), st.integers(1, 150), st.integers(1, 8), st.booleans())
def test_nearest_is_exact_and_ties_go_to_the_earlier_row(seed, n_rows, k, as_sparse):
    X = np.random.default_rng(seed).integers(3, size=(n_rows, 4)).astype(float)
    rows = sparse.csr_array(X) if as_sparse else X
    index, squared = nearest(rows, rows, k)
    distances = cdist(X, X, "sqeuclidean")
    assert_array_equal(index, np.argsort(distances, kind="stable")[:, :k])
    assert_array_equal(squared, np.sort(distances)[:, :k])


def test_edge_weights_by_hand():
    built = graph.neighbor_graph(np.array([[0.0], [1.0], [3.0], [1.0]]), 2, decay=1.0)
    weights = built.weights.toarray()[np.ix_(built.node_of_row, built.node_of_row)]
    # The farthest neighbours of 0, 1 and 3 are 3, 2 and 3 away.
    assert_allclose(weights[0, 1], (np.exp(-1 / 9) + np.exp(-1 / 4)) / 2)
    assert_allclose(weights[1, 2], (np.exp(-1) + np.exp(-4 / 9)) / 2)
    assert weights[1, 3] == 0


@pytest.fixture
def labeled_graph():
    X, _, truth = blobs(60, spread=5)
    built = graph.neighbor_graph(X, 5)
    return built, built.class_mass(np.arange(12), truth[:12], np.ones(12), 3)


def test_spreading_agrees_with_scikit_learn_on_the_same_graph():
    X, y, truth = blobs(80, spread=5)
    order = np.argsort(pd.isna(y), kind="stable")
    X, y, truth = X[order], y[order], truth[order]
    ours = LabelSpreadingClassifier(alpha=0.8).fit(X, y)
    nodes = ours.graph_.node_of_row
    weights = ours.graph_.weights.toarray()[np.ix_(nodes, nodes)]
    theirs = LabelSpreading(lambda A, B: weights, alpha=0.8, max_iter=999, tol=1e-10)
    theirs.fit(X, np.where(pd.isna(y), -1, truth))
    assert_allclose(ours.label_distributions_[16:], theirs.label_distributions_[16:], atol=1e-4)


def test_harmonic_scores_are_the_mean_of_their_neighbours(labeled_graph):
    built, mass = labeled_graph
    scores, free = graph.harmonic(built, mass, alpha=1.0, tol=1e-12), ~mass.any(axis=1)
    assert_allclose(
        (built.weights @ scores / built.degrees[:, None])[free], scores[free], atol=1e-5
    )
    assert_array_equal(scores[~free].argmax(axis=1), mass[~free].argmax(axis=1))


def test_poisson_solves_its_equation(labeled_graph):
    built, mass = labeled_graph
    sources = mass / mass.sum(axis=0)
    system = np.diag(built.degrees / 0.9) - built.weights.toarray()
    expected = np.linalg.solve(system, sources - sources.mean(axis=1, keepdims=True))
    assert_allclose(graph.poisson(built, mass, alpha=0.9, tol=1e-12), expected / expected.std())


@pytest.mark.parametrize("smoothness", [0, 5])
def test_laplacian_ridge_matches_the_dense_solution(labeled_graph, smoothness):
    built, mass = labeled_graph
    basis = SmoothBasis(built, width=0.3, n_centers=60, seed=0)
    model = basis.fit(mass, mass.sum(axis=1), ridge=0.1, smoothness=smoothness)
    K, J = np.exp(-model.gamma * cdist(built.nodes, built.nodes, "sqeuclidean")), mass.sum(axis=1)
    L = (np.diag(built.degrees) - built.weights.toarray()) / built.degrees.sum()
    shares = mass.sum(axis=0) / 12
    system = J[:, None] * K + 0.1 * np.eye(60) + smoothness * 12 * L @ K
    expected = K @ np.linalg.solve(system, mass - np.outer(J, shares))
    assert_allclose(model(built.nodes) - shares, expected, atol=1e-4)
    if smoothness == 0:
        ridge = KernelRidge(0.1, kernel="rbf", gamma=model.gamma)
        ridge.fit(built.nodes[J > 0], mass[J > 0] - shares)
        assert_allclose(expected, ridge.predict(built.nodes), atol=1e-8)


@pytest.mark.parametrize(
    "model",
    [LabelSpreadingClassifier(alpha=0.99), LaplacianRidgeClassifier(smoothness=300, width=0.25)],
)
def test_two_moons_need_the_unlabeled_rows(model):
    X, truth = make_moons(600, noise=0.05, random_state=0)
    y = hide_labels(truth, per_class=2, random_state=1)
    assert model.fit(X[pd.notna(y)], y[pd.notna(y)]).score(X, truth) < 0.98
    assert model.fit(X, y).score(X, truth) == 1


@pytest.mark.parametrize("model", [LabelSpreadingClassifier(), LaplacianRidgeClassifier()])
def test_a_hundred_thousand_rows_fit_in_a_gigabyte(model):
    X, y, truth = blobs(100_000, keep=50 / 100_000, spread=1.0)
    tracemalloc.start()
    try:
        model.fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 800e6
    finally:
        tracemalloc.stop()
    assert np.mean(model.transduction_ == truth) > 0.98
