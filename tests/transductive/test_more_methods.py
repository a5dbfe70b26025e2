"""Spectral cuts, Markov fields, measure propagation, and the options of the graph methods."""

from itertools import product

import numpy as np
import pytest
from helpers import added
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime, minimize
from scipy.special import entr, rel_entr, softmax
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import coensemble as ce
from coensemble.graph import CONSTRUCTIONS, WEIGHTINGS, given_graph, neighbor_graph
from coensemble.graph._weigh import reconstruction_error
from coensemble.transductive._spectral import minimize_on_sphere, smooth_vectors

RNG = np.random.default_rng(0)
WEIGHTS = np.triu(RNG.random((6, 6)), 1)
WEIGHTS += WEIGHTS.T
SMALL, MASS = given_graph(np.zeros((6, 1)), sparse.csr_array(WEIGHTS)), np.eye(6, 3)
RELATIVE = WEIGHTS / WEIGHTS.sum(axis=1).mean()


def moons():
    X, truth = make_moons(300, noise=0.07, random_state=0)
    y = np.full(300, -1)
    for k in (0, 1):
        y[np.flatnonzero(truth == k)[:2]] = k
    return X, y, truth


@pytest.mark.parametrize(
    "model",
    [
        ce.SpectralGraphClassifier(),
        ce.MarkovFieldClassifier(random_state=0),
        ce.MeasurePropagationClassifier(),
        ce.LabelSpreadingClassifier(alpha=0.5, greedy_rounds=20),
        ce.HarmonicClassifier(weighting="adaptive", inductive=KNeighborsClassifier(1)),
        ce.HarmonicMixtureClassifier(random_state=0),
        ce.LaplacianSVC(planes="twin", smoothness=100, width=0.3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_two_moons_follow_from_four_labels(model):
    X, y, truth = moons()
    assert added(model, X, y, truth) > 0.05
    assert model.fit(X, y).score(X, truth) > 0.97


def test_the_spectral_solution_is_that_of_the_papers_eigenproblem():
    G, b = np.diag([1.0, 4, 9]) + 0.5, np.array([1.0, -2, 3])
    values = np.linalg.eigvals(np.block([[G, -np.eye(3)], [-np.outer(b, b) / 7, G]]))
    shift = values[abs(values.imag) < 1e-9].real.min()
    assert_allclose(minimize_on_sphere(G, b, 7), np.linalg.solve(G - shift * np.eye(3), b))
    assert_allclose(abs(minimize_on_sphere(np.diag([1.0, 2]), np.array([0, 1.0]), 5)), [2, 1])


def test_the_smoothest_vectors_tell_the_parts_of_a_graph_apart():
    X = np.random.default_rng(0).normal(size=(450, 2)) + 100 * (np.arange(450) % 3)[:, None]
    graph = neighbor_graph(X)
    vectors = smooth_vectors(graph, 6)
    assert_allclose(vectors.T @ vectors, np.eye(6), atol=1e-8)
    assert_allclose(vectors.sum(axis=0), 0, atol=1e-8)
    assert_allclose(graph.laplacian @ vectors[:, :2], 0, atol=1e-8)


def test_the_sampler_gives_the_fields_marginals():
    exact = np.zeros((6, 3))
    for free in product(range(3), repeat=3):
        y = np.array([0, 1, 2, *free])
        exact[np.arange(6), y] += np.exp(-1.5 * RELATIVE[y[:, None] != y].sum() / 2)
    found = ce.MarkovFieldClassifier(coupling=1.5, n_sweeps=1500, random_state=0)._infer(
        SMALL, MASS, 1e-9
    )
    assert_allclose(
        found / found.sum(axis=1)[:, None], exact / exact.sum(axis=1)[:, None], atol=0.04
    )


def test_measure_propagation_minimises_its_objective():
    def objective(flat):
        p, q = softmax(flat.reshape(2, 6, 3), axis=2)
        edges = (RELATIVE + np.eye(6)) * rel_entr(p[:, None], q).sum(axis=2)
        return rel_entr(MASS, q).sum() + 0.5 * edges.sum() - 0.1 * entr(p).sum()

    best = softmax(minimize(objective, np.zeros(36)).x.reshape(2, 6, 3), axis=2)[0]
    assert_allclose(
        ce.MeasurePropagationClassifier(smoothness=0.5, entropy=0.1)._infer(SMALL, MASS, 0),
        best,
        atol=2e-3,
    )


def test_a_soft_cut_lies_between_the_plain_cut_and_the_estimator():
    X, y, _ = moons()
    cuts = [
        ce.MinCutClassifier(n_cuts=1, estimator=LogisticRegression(), prior_weight=w).fit(X, y)
        for w in (0, 1e4)
    ]
    assert_array_equal(cuts[0].transduction_, ce.MinCutClassifier(n_cuts=1).fit(X, y).transduction_)
    assert_array_equal(cuts[1].transduction_[y < 0], cuts[1].estimator_.predict(X[y < 0]))


def test_an_inductive_model_learns_the_transduction_and_leaves_it_alone():
    X, y, _ = moons()
    model = ce.HarmonicClassifier(inductive=KNeighborsClassifier(1)).fit(X, y)
    assert_array_equal(model.transduction_, ce.HarmonicClassifier().fit(X, y).transduction_)
    assert_array_equal(model.inductive_.predict(X), model.transduction_)


def test_a_low_rank_graph_keeps_subspaces_apart():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(40, 3)) @ rng.normal(size=(3, 20)) for _ in range(3)])

    def crossing(construction):
        starts, ends = neighbor_graph(X, construction=construction, merge=False).weights.nonzero()
        return np.mean(starts // 40 != ends // 40)

    assert crossing("low-rank") < 0.01 < 0.1 < crossing("knn")


def test_adaptive_weights_start_as_gaussian_ones_and_follow_their_slope():
    X = np.random.default_rng(0).normal(size=(40, 3))
    edges = CONSTRUCTIONS["knn"](X, 5)
    first = WEIGHTINGS["adaptive"](X, edges, 4.0, n_steps=0)
    assert_allclose(first.toarray(), WEIGHTINGS["gaussian"](X, edges, 4.0).toarray(), atol=1e-9)
    around, logs = (X[edges.index] - X[:, None], edges.kept), np.array([0.1, -0.3, 0.5])
    numeric = approx_fprime(logs, lambda each: reconstruction_error(each, *around)[0], 1e-7)
    assert_allclose(reconstruction_error(logs, *around)[1], numeric, atol=1e-4)
