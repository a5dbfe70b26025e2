from functools import partial
from itertools import combinations

import numpy as np
import pytest
from helpers import blobs, gain, gap_between_bands
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.stats import entropy, norm
from sklearn.linear_model import LogisticRegression

import coensemble as ce
from coensemble._engines.one_vs_rest import signs
from coensemble.margin import _entropy, _null_category, _transductive_svc
from coensemble.margin._base import Rows
from coensemble.margin._safe_svc import safest_labels
from coensemble.margin._switching import relabel


@pytest.mark.parametrize(
    "model",
    [
        ce.TransductiveSVC(),
        ce.TransductiveSVC(kernel="linear"),
        ce.TransductiveSVC(solver="switching", kernel="linear", unlabeled_weight=3),
        ce.SafeSVC(kernel="linear", n_separators=1, unlabeled_weight=3, random_state=0),
        ce.EntropyRegularizedClassifier(),
        ce.NullCategoryGPClassifier(),
    ],
    ids=repr,
)
def test_the_boundary_moves_into_the_gap(model):
    without, with_them = gain(model, *gap_between_bands())
    assert without < 0.9
    assert with_them > 0.98


def test_losses_by_hand():
    rows = Rows(None, np.array([0, 1]), np.ones(2), np.array([0.5, 0.5]), 2)
    f, tasks = np.array([[-0.5], [2], [1], [-1]]), signs(rows.y, 2)
    assert_allclose(_transductive_svc.loss(rows, tasks, 1, f)[0], 0.25 + np.exp(-3))
    expected = -np.log([norm.cdf(-0.5), norm.cdf(1), norm.cdf(0) + norm.cdf(-2)]).sum()
    assert_allclose(_null_category.loss(rows, tasks, 2, 1, f)[0], expected)
    scores = np.log([[0.8, 0.2], [0.5, 0.5], [0.9, 0.1], [0.1, 0.9]])
    assert_allclose(_entropy.loss(rows, 1, scores)[0], -np.log(0.8 * 0.5) + entropy([0.9, 0.1]))


@given(st.integers(0, 999), st.integers(0, 2))
def test_gradients_match_finite_differences(seed, which):
    rng = np.random.default_rng(seed)
    rows = Rows(None, np.arange(4) % 3, rng.uniform(1, 2, 4), rng.uniform(size=5), 3)
    tasks, scores = signs(rows.y, 3), rng.normal(size=(9, 3))
    loss = [
        partial(_transductive_svc.loss, rows, tasks, 0.7),
        partial(_null_category.loss, rows, tasks, 2, 0.7),
        partial(_entropy.loss, rows, 0.7),
    ][which]
    numeric = approx_fprime(scores.ravel(), lambda flat: loss(flat.reshape(9, 3))[0])
    assert_allclose(loss(scores)[1].ravel(), numeric, atol=1e-4)


def test_without_its_unlabeled_term_the_entropy_method_is_logistic_regression():
    X, _, y = blobs(90, spread=5)
    X = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
    ours = ce.EntropyRegularizedClassifier(C=3).fit(X, y)
    theirs = LogisticRegression(C=3, tol=1e-8).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)


@given(st.integers(0, 999))
def test_relabeling_has_the_least_hinge_loss_for_its_share(seed):
    margins = np.random.default_rng(seed).normal(size=6)
    options = [np.where(np.isin(range(6), two), 1, -1) for two in combinations(range(6), 2)]
    best = min(options, key=lambda labels: (np.maximum(1 - labels * margins, 0) ** 2).sum())
    assert_array_equal(relabel(margins, np.ones(6), 1 / 3, 0), best)


@given(st.integers(0, 999))
def test_the_safe_labels_never_lose_if_a_separator_is_the_truth(seed):
    rng = np.random.default_rng(seed)
    supervised, *separators = np.sign(rng.normal(size=(4, 12)) + rng.normal(size=12))
    labels = safest_labels(np.array(separators), supervised, 3)
    assert all((labels == truth).sum() >= (supervised == truth).sum() for truth in separators)


def test_the_safe_labels_change_what_all_separators_change():
    separators, supervised = np.array([[1.0, 1, -1], [1, -1, 1]]), -np.ones(3)
    assert safest_labels(separators, supervised, 3).tolist() == [1, -1, -1]
