"""The atlas, harmonic mixtures, twin planes, and Laplacian models on views."""

import numpy as np
import pytest
from helpers import added, blobs
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.datasets import make_moons

import coensemble as ce
from coensemble.graph import clamp, neighbor_graph
from coensemble.manifold._atlas import fit_atlas
from coensemble.manifold._harmonic_mixture import label_components
from coensemble.manifold._laplacian_svc import twin_planes


def test_a_plane_needs_one_chart_and_a_curve_several():
    rng = np.random.default_rng(0)
    charts, _, history = fit_atlas(rng.normal(size=(80, 2)) @ rng.normal(size=(2, 5)), 8, 10, 2, 0)
    assert len(charts) == 1
    assert history[-1] < 1e-4
    angles = rng.uniform(0, 2 * np.pi, 200)
    charts, _, history = fit_atlas(np.c_[np.cos(angles), np.sin(angles)], 8, 12, 1, 0)
    assert len(charts) > 4
    assert (np.diff(history) <= 1e-9).all()


def test_an_atlas_gains_where_noise_lies_across_the_shapes():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    planes = rng.normal(size=(3, 2, 30))
    X = np.einsum("ia,iaf->if", rng.normal(size=(600, 2)), planes[truth]) + 0.5 * rng.normal(
        size=(600, 30)
    )
    model = ce.AtlasClassifier(n_components=2, random_state=0)
    assert added(model, X, np.where(np.arange(600) < 12, truth, -1), truth) > 0.05


def test_a_component_for_each_node_gives_the_harmonic_solution():
    graph, mass = neighbor_graph(np.random.default_rng(0).normal(size=(30, 2))), np.eye(30, 3)
    assert_allclose(
        label_components(graph, mass, np.eye(30)),
        clamp(graph, mass, mass.sum(axis=1), tol=1e-10),
        atol=1e-4,
    )


def test_twin_planes_minimise_their_objective():
    features, y = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2
    weights, bias = twin_planes(features, y, np.full(20, 2.0), np.eye(3))

    def objective(w):
        f = features @ w[:3] + w[3]
        return (
            w @ w / 2
            + w[:3] @ w[:3] / 2
            + 2 * np.where(y == 0, f**2, np.maximum(1 + f, 0) ** 2).sum()
        )

    assert_allclose(approx_fprime(np.r_[weights[:, 0], bias[0]], objective, 1e-7), 0, atol=0.05)


@pytest.mark.parametrize("cls", [ce.LaplacianSVC, ce.LaplacianRidgeClassifier])
def test_views_of_all_columns_are_the_plain_model_and_real_ones_gain(cls):
    X, y, _ = blobs(120, spread=3)
    twice = cls(views=[[0, 1, 2, 3]] * 2, random_state=0).fit(X, y).predict_proba(X)
    assert_allclose(twice, cls(random_state=0).fit(X, y).predict_proba(X), atol=1e-3)
    moons = [make_moons(300, noise=0.07, shuffle=False, random_state=seed) for seed in (0, 1)]
    X, truth = (
        np.c_[moons[0][0], np.roll(moons[1][0].reshape(2, 150, 2), 50, axis=1).reshape(300, 2)],
        moons[0][1],
    )
    model = cls(views=[[0, 1], [2, 3]], smoothness=100, width=0.3, random_state=0)
    assert added(model, X, np.where(np.arange(300) % 150, -1, truth), truth) > 0.05


def test_the_laplacian_svm_distrusts_a_graph_of_noise():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    X = np.c_[rng.normal(size=(600, 3)) + 2.5 * np.eye(3)[truth], rng.normal(size=(600, 30))]
    X, y = X / X.std(axis=0), np.where(np.arange(600) < 100, truth, -1)
    trusting, wary = (
        ce.LaplacianSVC(distrust_graph=flag, smoothness=3, random_state=0).fit(X, y).score(X, truth)
        for flag in (False, True)
    )
    assert wary > trusting + 0.03
