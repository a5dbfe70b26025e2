"""Naive Bayes EM, the preprocessing methods, and guided k-means."""

import numpy as np
import pandas as pd
import pytest
from helpers import added, blobs, gain, gap_between_bands
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

import coensemble as ce
from coensemble.model_selection import hide_labels
from coensemble.preprocessing._clusterings import purest_k_means, squared_hellinger


def topics(n_rows=600):
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 3
    words = rng.dirichlet(np.full(300, 0.5), 3)
    return sparse.csr_array(rng.multinomial(15, words[truth])), truth


def test_one_round_of_em_is_weighted_naive_bayes():
    X, truth = topics(30)
    y = np.where(np.arange(30) < 6, truth, None)
    ours = ce.NaiveBayesEMClassifier(alpha=1, unlabeled_weight=0.5, n_iter=1).fit(X, y)
    guesses = MultinomialNB().fit(X[:6], truth[:6]).predict_proba(X[6:])
    rows, labels = np.r_[:6, np.repeat(np.r_[6:30], 3)], np.r_[truth[:6], np.tile([0, 1, 2], 24)]
    theirs = MultinomialNB().fit(X[rows], labels, np.r_[np.ones(6), 0.5 * guesses.ravel()])
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_unlabeled_texts_teach_the_words_of_a_topic():
    X, truth = topics()
    y = hide_labels(truth, per_class=2, random_state=0)
    without, with_them = gain(ce.NaiveBayesEMClassifier(), X, y, truth)
    assert without < 0.85 < 0.95 < with_them
    with pytest.raises(ValueError, match="read as counts"):
        ce.NaiveBayesEMClassifier().fit(X, y).predict(-X)


def test_the_transformer_sees_all_rows_and_the_frame():
    X, y, truth = blobs()
    frame, known = pd.DataFrame(X, columns=list("abcd")).assign(note="text"), pd.notna(y)
    reduce = make_column_transformer((PCA(2), list("abc")))
    model = ce.FeatureExtractionClassifier(reduce, LogisticRegression()).fit(frame, y)
    features = PCA(2).fit_transform(X[:, :3])
    expected = LogisticRegression().fit(features[known], truth[known]).predict_proba(features)
    assert_allclose(model.predict_proba(frame), expected, atol=1e-6)


@pytest.mark.parametrize("transformer", [None, PCA(1)])
def test_components_of_all_rows_find_the_direction_of_the_classes(transformer):
    truth = np.arange(1000) % 2
    X = np.random.default_rng(0).normal(size=(1000, 100)) + 0.45 * truth[:, None]
    y = hide_labels(truth, per_class=2, random_state=0)
    without, with_them = gain(ce.FeatureExtractionClassifier(transformer), X, y, truth)
    assert with_them > without + 0.05


@pytest.mark.parametrize("data", [gap_between_bands(), None])
def test_clusters_carry_their_labels(data):
    X, truth = make_moons(600, noise=0.03, random_state=0)
    data = data or (X, hide_labels(truth, per_class=2, random_state=1), truth)
    without, with_them = gain(ce.ClusterThenLabelClassifier(DBSCAN(0.25), cluster_weight=3), *data)
    assert without < 0.9 < 0.99 < with_them


def test_a_cluster_and_the_classifier_are_averaged_by_hand():
    X, y = np.array([[0.0], [1], [2], [10], [11]]), ["a", "a", "b", "b", None]
    model = ce.ClusterThenLabelClassifier(KMeans(2), random_state=0).fit(X, y)
    votes = np.array([2, 1]) / 3.5 + model.estimator_.predict_proba([[0.5]])
    assert_allclose(model.predict_proba([[0.5]]), votes / votes.sum())


def test_free_seeds_are_k_means_from_the_class_means():
    X, y, truth = blobs(spread=4)
    starts = np.array([X[y == k].mean(axis=0) for k in range(3)])
    theirs, ours = KMeans(3, init=starts, tol=0).fit(X), ce.SeededKMeans().fit(X, y)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.inertia_, theirs.inertia_)
    known = pd.notna(y)
    assert (ours.labels_ != truth)[known].any()
    assert_array_equal(ce.SeededKMeans(fix_seeds=True).fit_predict(X, y)[known], truth[known])


def test_seeds_and_links_choose_among_equally_good_clusterings():
    corner = np.arange(200) % 4
    X = np.random.default_rng(0).normal(np.c_[1.2 * (corner % 2), corner // 2], 0.05)
    truth = corner // 2
    assert len(set(ce.SeededKMeans(random_state=0).fit_predict(X)[truth == 0])) == 2
    y = np.where(np.arange(200) < 4, truth, None)
    assert_array_equal(ce.SeededKMeans().fit_predict(X, y), truth)
    links = [(i, i + 1) for i in range(0, 80, 2)]
    found = ce.ConstrainedKMeans(n_init=20, random_state=0).fit_predict(X, must_link=links)
    assert len(set(zip(found, truth, strict=True))) == 2


@given(st.integers(0, 999))
def test_links_are_kept(seed):
    rng = np.random.default_rng(seed)
    X, rows = rng.normal(size=(30, 2)), rng.permutation(30)
    together, apart = rows[:12].reshape(6, 2), np.c_[rows[0:12:2], rows[12:18]]
    model = ce.ConstrainedKMeans(3, n_init=1, random_state=seed)
    labels = model.fit_predict(X, must_link=together, cannot_link=apart)
    assert (np.diff(labels[together]) == 0).all()
    assert (np.diff(labels[apart]) != 0).all()


def test_links_that_cannot_be_kept(caplog):
    X, triangle = np.arange(6.0)[:, None], [(0, 1), (1, 2), (0, 2)]
    assert ce.ConstrainedKMeans(2).fit(X, cannot_link=triangle).n_violations_ == 1
    assert "cannot-link pairs share a cluster" in caplog.text
    with pytest.raises(ValueError, match="contradict"):
        ce.ConstrainedKMeans().fit(X, must_link=triangle[:2], cannot_link=triangle[2:])


def test_a_model_for_each_cluster_learns_opposite_rules():
    rng, side = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 2)) + np.outer(side, [30, 0])
    truth = ((X[:, 1] > 0) == side).astype(int)
    y = np.where(np.arange(200) < 60, truth, -1)
    two, one = (
        ce.ClusterThenLabelClassifier(KMeans(n), per_cluster=True, random_state=0).fit(X, y)
        for n in (2, 1)
    )
    assert two.score(X, truth) > 0.9 > 0.7 > one.score(X, truth)
    assert_allclose(one.predict_proba(X), one.estimator_.predict_proba(X))


def test_clusters_by_shape_part_crossing_lines():
    assert squared_hellinger(np.eye(1), 4 * np.eye(1)) == pytest.approx(1 - 0.8**0.5)
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    X = rng.uniform(-1, 1, (400, 1)) * np.eye(2)[truth] + 0.01 * rng.normal(size=(400, 2))
    y = np.where(np.arange(400) < 24, truth, -1)
    assert added(ce.ClusterThenLabelClassifier("hellinger", random_state=0), X, y, truth) > 0.1


def test_the_purest_clustering_follows_the_labels_where_tightness_ties():
    X = np.array([[x, y] for x in (0, 1, 2, 3) for y in (0, 1, 2, 3)], dtype=float)[
        [0, 1, 4, 5, 15, 14, 11, 10, 2, 3, 6, 7, 8, 9, 12, 13]
    ]
    labels = np.eye(2)[[0, 0, 0, 0, 1, 1, 1, 1]]
    clusters = purest_k_means(X, labels, 0).predict(X)
    assert not set(clusters[:4]) & set(clusters[4:8])


@pytest.mark.parametrize("cls", [ce.SeededKMeans, ce.ConstrainedKMeans])
def test_a_centre_is_the_weighted_mean_of_its_rows(cls):
    model = cls().fit([[0], [4], [20], [22]], ["a", None, "b", None], [0.3, 0.1, 1, 0])
    assert model.cluster_centers_.ravel().tolist() == pytest.approx([1, 20])
    assert model.labels_.tolist() == [0, 0, 1, 1]
    assert model.inertia_ == pytest.approx(0.3 * 1 + 0.1 * 9)
