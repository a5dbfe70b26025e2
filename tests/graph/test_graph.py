"""Construction, weighting and inference, against dense formulas and brute force."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from helpers import blobs
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from scipy.spatial.distance import cdist

from coensemble import graph
from coensemble._utils.neighbors import nearest
from coensemble.graph import _search

LINE = np.array([[0.0], [1.0], [3.0], [7.0]])


def weights_of(X, k, **options):
    built = graph.neighbor_graph(X, k, **options)
    return built.weights.toarray()[np.ix_(built.node_of_row, built.node_of_row)]


def pairs_of(weights):
    return set(zip(*np.nonzero(np.triu(weights)), strict=True))


def test_constructions_by_hand():
    assert pairs_of(weights_of(LINE, 1)) == {(0, 1), (1, 2), (2, 3)}
    assert pairs_of(weights_of(LINE, 1, construction="mutual")) == {(0, 1)}
    within_3 = partial(graph.CONSTRUCTIONS["epsilon"], radius=3)
    assert pairs_of(weights_of(LINE, 1, construction=within_3)) == {(0, 1), (0, 2), (1, 2)}
    assert pairs_of(weights_of(LINE, 1, construction="b-matching")) == {(0, 1), (2, 3)}


def test_b_matching_is_the_shortest_regular_graph():
    X = np.random.default_rng(0).normal(size=(6, 2))
    lengths, edges = cdist(X, X), list(combinations(range(6), 2))
    regular = [c for c in combinations(edges, 9) if (np.bincount(np.ravel(c)) == 3).all()]
    best = min(regular, key=lambda chosen: sum(lengths[edge] for edge in chosen))
    assert pairs_of(weights_of(X, 3, construction="b-matching")) == set(best)
    with pytest.raises(ValueError, match="too many distinct rows for b-matching"):
        graph.neighbor_graph(np.arange(10_001.0)[:, None], construction="b-matching")


def test_sparse_coding_solves_its_lasso():
    X = np.random.default_rng(0).normal(size=(7, 4))
    edges = graph.CONSTRUCTIONS["sparse-coding"](X, 2)
    B, x = X[edges.index[0]], X[0]
    costs = 0.05 * (B @ x).max() + edges.squared[0] / 2
    damping = 0.1 * (B**2).sum(axis=1).mean()

    def objective(w):
        return ((x - w @ B) ** 2).sum() / 2 + costs @ w + damping * w @ w / 2

    best = optimize.minimize(objective, np.zeros(6), bounds=[(0, None)] * 6, tol=1e-12).x
    assert_allclose(edges.coefficients[0], best, atol=2e-3)


def test_weightings_by_hand():
    assert set(weights_of(LINE, 2, weighting="binary").ravel()) == {0, 1}
    # The nearest neighbours are 1, 1, 2 and 4 away: a mean square of 5.5.
    assert_allclose(weights_of(LINE, 1, weighting="gaussian", decay=1)[1, 2], np.exp(-4 / 5.5))
    # 1 is two thirds of 0 and a third of 3; 3 lies beyond its neighbours, so it takes the nearer.
    assert_allclose(weights_of(LINE, 2, weighting="linear")[1, 2], (1 / 3 + 1) / 2, atol=0.01)


@given(
    st.sampled_from(list(product(graph.CONSTRUCTIONS, graph.WEIGHTINGS))),
    st.integers(1, 30),
    st.integers(0, 99),
    st.booleans(),
)
def test_every_combination_gives_a_graph(steps, n_rows, seed, as_sparse):
    X = np.random.default_rng(seed).integers(4, size=(n_rows, 3)) * 1.0
    rows = sparse.csr_array(X) if as_sparse else X
    weights = graph.neighbor_graph(rows, 3, construction=steps[0], weighting=steps[1]).weights
    assert_array_equal(weights.toarray(), weights.toarray().T)
    assert (weights.data >= 0).all()
    assert not weights.diagonal().any()


@pytest.mark.parametrize(("n_columns", "recall"), [(3, 1), (10, 0.95)])
def test_the_search_of_many_rows_finds_the_neighbours(monkeypatch, n_columns, recall):
    monkeypatch.setattr(_search, "MAX_EXACT_NODES", 100)
    X = np.random.default_rng(0).normal(size=(3000, n_columns))
    found = _search.nearest_others(X, 5)[0]
    assert np.mean(found[:, :, None] == nearest(X, X, 6)[0][:, None, 1:]) * 5 >= recall - 1e-9
    assert_array_equal(found, _search.nearest_others(X, 5)[0])


def test_a_users_graph_in_every_transform():
    expected = [[0, 2, 0], [2, 0, 1], [0, 1, 0]]
    listed = [(0, 1, 2), (1, 0, 0.5), (2, 1, 1), (2, 1, 1), (2, 2, 9)]
    assert graph.read_edges(listed, 3).toarray().tolist() == expected
    assert graph.read_edges(sparse.coo_matrix(np.triu(expected)), 3).toarray().tolist() == expected
    for bad, message in [([(0, 3)], "row 3"), ([(0, 1, -1)], "negative"), (np.eye(4), "sparse")]:
        with pytest.raises(ValueError, match=message):
            graph.read_edges(bad, 3)


@given(st.integers(0, 999))
def test_min_cut_against_every_cut(seed):
    upper = np.triu(np.random.default_rng(seed).integers(4, size=(7, 7)), 1) * 1.0
    weights, node = upper + upper.T, np.arange(7)
    side = graph.min_cut(sparse.csr_array(weights), node < 2, node == 6)
    sides = [np.array([1, 1, *free, 0], bool) for free in product([0, 1], repeat=4)]
    assert weights[side][:, ~side].sum() == min(weights[s][:, ~s].sum() for s in sides)
    assert side[[0, 1, 6]].tolist() == [True, True, False]


@pytest.fixture
def small():
    X, _, truth = blobs(40, spread=5)
    built = graph.neighbor_graph(X, 5)
    mass = built.class_mass(np.arange(9), truth[:9], np.ones(9), 3)
    return built, mass, built.weights.toarray()


def test_walks_against_dense_formulas(small):
    built, mass, W = small
    rate, L = 0.3 * W.sum(axis=1).mean(), np.diag(W.sum(axis=1)) - W
    absorbed = np.linalg.inv(L + rate * np.eye(40)) * rate
    assert_allclose(absorbed.sum(axis=1), 1)
    assert_allclose(
        graph.absorb(built, mass, absorption=0.3, tol=1e-12), absorbed @ mass, atol=1e-9
    )
    lazy = (np.eye(40) + W / W.sum(axis=1, keepdims=True)) / 2
    assert_allclose(graph.walk(built, mass, n_steps=5), np.linalg.matrix_power(lazy, 5).T @ mass)


def test_adsorption_is_the_fixed_point_of_its_iteration(small):
    built, mass, W = small
    steps = W / W.sum(axis=1, keepdims=True)
    entropy = -(steps * np.log(steps + (steps == 0))).sum(axis=1)
    c = np.log(2) / np.log(2 + np.exp(entropy))
    d = (1 - c) * np.sqrt(entropy) * mass.any(axis=1)
    inject, carry = (each / np.maximum(c + d, 1) for each in (d, c))
    passed = (carry[:, None] + carry) * W / W.sum(axis=1).mean()
    scores = graph.adsorb(built, mass, smoothness=2, prior=0.1, tol=1e-12)
    size = inject + 2 * passed.sum(axis=1) + 0.1
    assert_allclose(scores, (inject[:, None] * mass + 2 * passed @ scores) / size[:, None])
