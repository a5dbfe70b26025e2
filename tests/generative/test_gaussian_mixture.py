import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.naive_bayes import GaussianNB

from coensemble import GaussianMixtureClassifier
from coensemble.model_selection import hide_labels


def plain_em(X, y, weight, rounds, tied):
    known = np.array([[label == k for k in range(3)] for label in y], dtype=float)
    mass, free = known, ~known.any(axis=1)
    for _ in range(rounds + 1):
        covariances = [np.cov(X.T, aweights=m, bias=True) for m in mass.T]
        if tied:
            covariances = [np.average(covariances, axis=0, weights=mass.sum(axis=0))] * 3
        joint = np.column_stack(
            [
                m.sum() * multivariate_normal(m @ X / m.sum(), covariance).pdf(X)
                for m, covariance in zip(mass.T, covariances, strict=True)
            ]
        )
        proba = joint / joint.sum(axis=1, keepdims=True)
        mass = np.where(free[:, None], weight * proba, known)
    return proba


@pytest.mark.parametrize("covariance", ["full", "tied"])
@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_matches_plain_expectation_maximisation(covariance, weight):
    X, y, _ = blobs(spread=4)
    model = GaussianMixtureClassifier(
        covariance=covariance, unlabeled_weight=weight, pooling=0, shrinkage=0, n_iter=4
    )
    expected = plain_em(X, y, weight, 4, covariance == "tied")
    assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=2e-3)


def test_diagonal_without_unlabeled_rows_is_naive_bayes():
    X, _, truth = blobs(spread=4)
    model = GaussianMixtureClassifier(covariance="diagonal", pooling=0, shrinkage=0).fit(X, truth)
    assert_allclose(model.predict_proba(X), GaussianNB().fit(X, truth).predict_proba(X), atol=1e-4)


def test_two_components_solve_exclusive_or():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(400, 2))
    X, truth = corners + rng.normal(0, 0.1, (400, 2)), corners.sum(axis=1) % 2
    model = GaussianMixtureClassifier(n_components=2, covariance="tied")
    assert model.fit(X, hide_labels(truth, random_state=0)).score(X, truth) > 0.99


def test_unlabeled_rows_help_on_gaussian_classes():
    truth = np.arange(2000) % 2
    X = np.random.default_rng(0).normal(size=(2000, 20)) + 0.9 * truth[:, None]
    y = hide_labels(truth, per_class=5, random_state=0)
    model = GaussianMixtureClassifier(covariance="diagonal", unlabeled_weight=1)
    supervised = model.fit(X[pd.notna(y)], y[pd.notna(y)]).score(X, truth)
    assert model.fit(X, y).score(X, truth) > max(supervised + 0.03, 0.96)
