import numpy as np
import pytest
from helpers import added
from numpy.testing import assert_allclose
from scipy import sparse

from coensemble import NaiveBayesEMClassifier
from coensemble.generative._naive_bayes import _Rows


def topics(n_labeled):
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    words = rng.dirichlet(np.full(200, 3), 3)
    return (
        np.array([rng.multinomial(40, words[k]) for k in truth]),
        np.where(np.arange(600) < n_labeled, truth, -1),
        truth,
    )


def test_left_out_scores_are_those_of_refits():
    X, _, y = topics(0)
    X, y = X[:12], y[:12]
    rows = _Rows(sparse.csr_array(X), y, np.ones(12), sparse.csr_array(X[:0]), np.ones(0))
    refits = (
        NaiveBayesEMClassifier(counts=True).fit(np.delete(X, i, 0), np.delete(y, i))
        for i in range(12)
    )
    expected = [model.feature_log_prob_ @ x for model, x in zip(refits, X, strict=True)]
    assert_allclose(rows.left_out(X.T @ rows.mass + 0.1), expected)


@pytest.mark.parametrize("hybrid", [False, True])
def test_topics_gain_and_labels_across_them_do_not_lose(hybrid):
    X, y, truth = topics(15)
    model = NaiveBayesEMClassifier(hybrid=hybrid)
    assert added(model, X, y, truth) > 0.1
    across = (np.arange(600) // 3 % 2).astype(int)
    X = np.c_[X, np.eye(2)[across]]
    y = np.where(np.arange(600) < 60, across, -1)
    assert added(model, X, y, across) > -0.02
    assert added(NaiveBayesEMClassifier(unlabeled_weight=1), X, y, across) < -0.02


def test_naive_bayes_trusts_unlabeled_rows_unasked_only_where_words_outnumber_labels():
    for n_words, weight in [(30, 0.1), (4, 0.0)]:
        truth = np.arange(200) % 2
        X = np.eye(n_words)[truth]
        model = NaiveBayesEMClassifier().fit(X, np.where(np.arange(200) < 10, truth, -1))
        assert model.unlabeled_weight_ == weight
