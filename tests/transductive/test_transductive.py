import numpy as np
import pandas as pd
import pytest
from helpers import blobs, communities, gain
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from sklearn.datasets import make_moons
from sklearn.semi_supervised import LabelPropagation

import coensemble as ce
from coensemble import graph
from coensemble.manifold import SmoothBasis
from coensemble.manifold._laplacian_svc import mix
from coensemble.model_selection import hide_labels

PROPAGATORS = [
    ce.HarmonicClassifier(),
    ce.PoissonClassifier(),
    ce.LabelSpreadingClassifier(alpha=0.99),
    ce.MinCutClassifier(random_state=0),
    ce.RandomWalkClassifier(absorption=0.01),
    ce.RandomWalkClassifier(walk="markov", n_steps=300),
    ce.AdsorptionClassifier(smoothness=10),
]


@pytest.mark.parametrize(
    "model",
    [
        *PROPAGATORS,
        ce.MinCutClassifier(n_cuts=1),
        ce.AnchorGraphClassifier(n_anchors=100, random_state=0),
        ce.LaplacianSVC(C=1000, smoothness=300, width=0.25),
        ce.LaplacianSVC(C=1000, smoothness=300, width=0.25, n_neighbors=[5, 10, 100]),
        ce.HarmonicClassifier(n_neighbors=25, construction="mutual", weighting="binary"),
        ce.HarmonicClassifier(construction="b-matching", weighting="linear"),
        ce.HarmonicClassifier(n_neighbors=25, construction="epsilon", weighting="gaussian"),
        ce.HarmonicClassifier(construction="sparse-coding"),
    ],
    ids=repr,
)
def test_two_moons_need_the_unlabeled_rows(model):
    X, truth = make_moons(600, noise=0.05, random_state=0)
    y = np.full(600, None)
    # The far tip of each moon: a straight line between them cuts both in two.
    y[[X[:, 0].argmin(), X[:, 0].argmax()]] = 0, 1
    without, with_them = gain(model, X, y, truth)
    assert without < 0.8 < 0.97 < with_them


def test_the_harmonic_solution_agrees_with_scikit_learn_on_the_same_graph():
    X, y, truth = blobs(80, spread=5)
    weights = graph.read_edges(graph.neighbor_graph(X), 80)
    ours = ce.HarmonicClassifier(class_mass=False).fit(X, y, graph=weights)
    steps = weights.toarray() / weights.sum(axis=1)[:, None]
    theirs = LabelPropagation(lambda A, B: steps.copy(), max_iter=9999, tol=1e-10)
    theirs.fit(X, np.where(pd.isna(y), -1, truth))
    assert_allclose(ours.label_distributions_, theirs.label_distributions_, atol=1e-4)


def test_class_mass_normalisation_by_hand():
    # On a chain a, a, ?, ?, b the harmonic shares of a are 2/3 and 1/3: totals of 3 and 2.
    chain, y = [(0, 1), (1, 2), (2, 3), (3, 4)], ["a", "a", None, None, "b"]
    model = ce.HarmonicClassifier().fit(None, y, [1, 3, 1, 1, 1], graph=chain)
    a, b = 1 / 3 * (4 + 1) / 3, 2 / 3 * (1 + 1) / 2
    assert_allclose(model.label_distributions_[3, 0], a / (a + b), atol=1e-5)


@pytest.mark.parametrize("model", PROPAGATORS, ids=repr)
def test_a_graph_alone_with_parts_that_no_label_reaches(model):
    y = ["a", None, None, "b", None, None, None, None]
    model.fit(None, y, graph=[(0, 1), (1, 2), (3, 4), (5, 6)])
    assert model.transduction_[:5].tolist() == list("aaabb")
    assert_allclose(model.label_distributions_[5:], 0.5, atol=0.05)
    with pytest.raises(ValueError, match="cannot predict new rows"):
        model.predict([[0]])


def test_an_unreached_part_takes_the_class_of_the_nearest_rows():
    X = np.array([0, 0.1, 0.2, 10, 10.1, 10.2, 12, 12.1, 12.2])[:, None]
    model = ce.HarmonicClassifier(n_neighbors=2).fit(X, ["a", None, None, "b", *[None] * 5])
    assert model.transduction_.tolist() == list("aaabbbbbb")


@pytest.mark.parametrize("alike", [True, False])
def test_iterative_classification_learns_what_a_link_means(alike):
    X, edges, truth = communities(alike=alike)
    y = hide_labels(truth, 0.2, random_state=0)
    model = ce.IterativeNetworkClassifier().fit(X, y, graph=edges)
    alone = model.estimators_[0].predict(model.graph_.nodes)
    assert (
        np.mean(model.transduction_ == truth)
        > 0.85
        > 0.75
        > np.mean(alone == truth[np.argsort(pd.isna(y), kind="stable")])
    )


def test_anchor_scores_minimise_the_objective_on_the_full_graph():
    X, _, truth = blobs(30, spread=4)
    y = np.where(np.arange(30) < 9, truth, None)
    model = ce.AnchorGraphClassifier(n_anchors=6, n_neighbors=3, random_state=0).fit(X, y)
    scale, scores = model._transform.steps
    Z = type(scores)(scores.rows, np.eye(6), 3, scores.decay)(scale(X))
    W = Z / Z.sum(axis=0) @ Z.T
    system = Z[:9].T @ Z[:9] + 0.1 * Z.T @ (np.eye(30) - W) @ Z + 1e-4 * np.eye(6)
    assert_allclose(scores.values, np.linalg.solve(system, Z[:9].T @ np.eye(3)[truth[:9]]))


def test_laplacian_svc_minimises_its_objective():
    X, _, truth = blobs(25, centers=2, spread=6)
    y = np.where(np.arange(25) < 8, truth, None)
    model = ce.LaplacianSVC(C=2, smoothness=1, width=0.5, n_neighbors=3).fit(X, y)
    built = graph.neighbor_graph(model._transform.steps[0](X), 3)
    basis = SmoothBasis(built, 0.5, 25, 0)
    features, L = basis.features[built.node_of_row], built.laplacian.toarray()

    def objective(w):
        f, on_nodes = features @ w[:-1] + w[-1], basis.features @ w[:-1]
        errors = np.maximum(1 - (2 * truth[:8] - 1) * f[:8], 0)
        rough = on_nodes @ L @ on_nodes / built.degrees.sum()
        return (w[:-1] @ w[:-1] + (w[-1] / 3) ** 2) / 2 + 2 * (errors @ errors + 8 * rough)

    w = optimize.minimize(objective, np.zeros(26)).x
    assert_allclose(model._transform(X).ravel(), features @ w[:-1] + w[-1], atol=0.01)


def test_the_smoother_graph_gets_more_of_the_mixture():
    assert_allclose(mix(np.array([1.0, 3.0])), [1, 0])
    assert_allclose(mix(np.array([3.0, 5.0])), [0.75, 0.25])


@pytest.mark.parametrize(
    "model",
    [ce.HarmonicRegressor(), ce.LaplacianRidgeRegressor(width=0.15, ridge=1e-6, smoothness=100)],
    ids=repr,
)
def test_regression_along_a_spiral(model):
    truth = np.sqrt(np.linspace(1, 150, 900))
    X = np.c_[truth * np.cos(truth), truth * np.sin(truth)]
    y = np.where(np.isin(np.arange(900), [0, 100, 300, 600, 899]), truth, np.nan)
    without, with_them = gain(model, X, y, truth)
    assert without < 0.7
    assert with_them > 0.9


def test_a_users_graph_replaces_the_features_for_manifold_methods():
    X, edges, truth = communities()
    y = hide_labels(truth, 0.1, random_state=0)
    model = ce.LaplacianRidgeClassifier(width=0.2)
    plain = np.mean(model.fit(X, y).transduction_ == truth)
    assert np.mean(model.fit(X, y, graph=edges).transduction_ == truth) > plain + 0.1
    assert_array_equal(model.graph_.node_of_row, np.arange(len(X)))
