"""Learners give plain transforms that predict as the libraries behind them do."""

from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from helpers import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from coensemble._engines import learners
from coensemble._engines.learners._gaussian_process import likelihood_slopes
from coensemble._engines.learners._trees import _read_boosted_trees
from coensemble._engines.transforms import Softmax
from coensemble._tables.features import Features
from coensemble.auto._candidates import DISTANCES, LEARNERS
from coensemble.auto._workspace import SCALINGS
from coensemble.auto._workspace._block_views import as_kernel


def labeled(n_classes, n_rows=150, spread=5):
    X, _, y = blobs(n_rows, centers=n_classes, spread=spread)
    weight = np.random.default_rng(0).uniform(0.5, 2, n_rows)
    return learners.Labeled(X / X.std(), y, weight, n_classes, seed=0)


@pytest.fixture(params=[2, 4])
def data(request):
    return labeled(request.param)


def test_kernel_ridge(data):
    transform = learners.kernel_ridge(data, ridge=0.3)
    theirs = KernelRidge(0.3, kernel="rbf", gamma=transform.gamma)
    theirs.fit(data.X, data.indicators - data.shares, data.weight)
    assert_allclose(transform(data.X), theirs.predict(data.X) + data.shares, atol=1e-5)


def test_the_low_rank_kernel_ridge_is_close_to_the_exact_one():
    data = labeled(3, n_rows=learners.MAX_EXACT_ROWS + 500)
    transform = learners.kernel_ridge(data)
    theirs = KernelRidge(0.1, kernel="rbf", gamma=transform.gamma)
    theirs.fit(data.X, data.indicators - data.shares, data.weight)
    assert len(transform.centers) < len(data)
    assert np.abs(transform(data.X) - theirs.predict(data.X) - data.shares).mean() < 1e-3


def test_support_vectors(data):
    margins = learners.support_vectors(data).steps[0]
    theirs = SVC(C=10, gamma=margins.gamma, decision_function_shape="ovo", tol=1e-2)
    expected = theirs.fit(data.X, data.y, data.weight).decision_function(data.X)
    assert_allclose(
        margins(data.X), expected if expected.ndim == 2 else -expected[:, None], atol=0.05
    )


def test_logistic(data):
    theirs = LogisticRegression(tol=1e-3).fit(data.X, data.y, data.weight)
    assert_allclose(Softmax()(learners.logistic(data)(data.X)), theirs.predict_proba(data.X))


def test_boosted_trees(data):
    X = data.X.astype(np.float32)
    theirs = lightgbm.LGBMClassifier(n_estimators=20, min_child_samples=3, verbosity=-1, n_jobs=1)
    booster = theirs.fit(X, data.y).booster_
    transform = _read_boosted_trees(booster.dump_model(), data.n_classes)
    assert_allclose(Softmax()(transform(X)), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        n
        for n, each in LEARNERS.items()
        if each.needs == "labels" and "classes" in each.predicts and n != "keywords"
    ],
)
def test_every_learner_separates_blobs(name):
    data = labeled(3, spread=0.5)
    assert_array_equal(LEARNERS[name].fit(data)(data.X).argmax(axis=1), data.y)


def test_keywords_weigh_the_word_that_tells_a_class():
    y = np.arange(90) % 3
    words = np.c_[np.eye(3)[y], np.random.default_rng(0).random((90, 200)) < 0.2]
    model = learners.keywords(learners.Labeled(sparse.csr_array(words), y, np.ones(90), 3, 0))
    assert model(sparse.eye_array(203, format="csr")).argmax(axis=0).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "name", [name for name in DISTANCES if name not in ("within_classes", "level_means")]
)
def test_a_learned_distance_stretches_the_telling_column(name):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = np.c_[2 * y + rng.normal(0, 0.3, 200), rng.normal(size=(200, 5))]
    data, probes = learners.Labeled(X, y, np.ones(200), 2, 0), np.r_[np.zeros((1, 6)), np.eye(6)]
    for learn in DISTANCES[name].steps:
        step = learn(data)
        data, probes = replace(data, X=step(data.X)), step(probes)
    lengths = np.linalg.norm(probes[1:] - probes[0], axis=1)
    assert lengths[0] > 1.5 * lengths[1:].max()


def test_within_class_scatter_becomes_a_sphere():
    data = labeled(3)
    data = replace(data, X=data.X @ np.tri(4), weight=np.ones(len(data)))
    residuals = learners.within_classes(data, shrinkage=0)(data.X - data.class_means[data.y])
    scatter = residuals.T @ residuals
    assert_allclose(scatter / scatter[0, 0], np.eye(4), atol=1e-8)


def test_residuals_remove_the_offsets_of_batches_and_the_flags():
    rng = np.random.default_rng(0)
    signal, batch = rng.normal(size=900), np.arange(900) % 3
    X = np.c_[7 * np.eye(3)[batch], signal + np.array([0, 5, -2])[batch]]
    [found] = SCALINGS["residuals"](X)(X).T
    assert np.corrcoef(found, signal)[0, 1] > 0.99
    assert SCALINGS["residuals"](X[:, :3])(X[:, :3]).shape == (900, 3)


def test_the_slopes_of_the_likelihood_are_its_differences():
    rng = np.random.default_rng(0)
    X, Y, logs = rng.normal(size=(30, 3)), rng.normal(size=(30, 2)), rng.normal(size=4)

    def log_likelihood(logs):
        system = Matern(np.sqrt(3 / np.exp(logs[:3])), nu=1.5)(X) + np.exp(logs[3]) * np.eye(30)
        height = np.vdot(Y, np.linalg.solve(system, Y))
        return -(30 * np.log(height) + np.linalg.slogdet(system)[1]) / 2

    slopes = np.r_[likelihood_slopes(X, Y, np.exp(logs[:3]), np.exp(logs[3]))]
    assert_allclose(slopes, approx_fprime(logs, log_likelihood), atol=1e-4)


def test_a_gaussian_process_ignores_columns_of_noise():
    X = np.random.default_rng(0).normal(size=(600, 10))
    truth = np.sin(2 * X[:, :1])
    data = learners.Labeled(X[:100], np.zeros(100, int), np.ones(100), 1, 0, None, truth[:100])
    assert np.mean((learners.gaussian_process(data)(X) - truth) ** 2) < 0.05
    assert np.mean((learners.kernel_ridge(data)(X) - truth) ** 2) > 0.3


def test_level_means_by_hand():
    flags, values = np.eye(3)[[0, 0, 1, 2]], np.array([[1.0], [1], [-1], [-1]])
    data = learners.Labeled(flags, np.zeros(4, int), np.ones(4), 1, 0, np.zeros(3, int), values)
    encoded = learners.level_means(data, prior=1)(np.eye(3))[:, 0]
    assert_allclose(encoded / encoded[0], np.array([2 / 3, -1 / 2, -1 / 2]) / (2 / 3))


def test_the_products_of_kernel_features_are_the_mean_of_the_blocks_kernels():
    rng = np.random.default_rng(0)
    words, vectors = np.eye(6)[rng.integers(6, size=30)], rng.normal(size=(30, 4))
    rows = Features({"sparse": sparse.csr_array(words), "embedding": vectors})
    X = as_kernel(rows[:10], ("sparse", "embedding"))(rows)
    directions = vectors - vectors[:10].mean(axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    kernel = (words @ words.T + np.exp(2 * (directions @ directions.T - 1))) / 2
    assert_allclose(X @ X[:10].T, kernel[:, :10], atol=1e-3)
