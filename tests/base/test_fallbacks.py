"""A fit that departs from its method says so, in `fallbacks_` and in the log."""

import numpy as np
import pytest
from helpers import blobs, clusters
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import coensemble as ce
from coensemble.model_selection import compare

BLOBS, LINE = blobs()[:2], clusters()[:2]
TWO_LABELS = [[0.0], [1.0], [2.0], [8.0], [9.0]], ["a", None, None, None, "b"]
UNLABELED_CLUSTER = clusters("abc")[0], [*LINE[1], *[None] * 20]
OUTLIER = np.r_[LINE[0], [[1e6]]], [*LINE[1], None]


@pytest.mark.parametrize(
    ("model", "data", "words"),
    [
        (ce.HarmonicClassifier(), UNLABELED_CLUSTER, "20 nodes have no path to a label"),
        (ce.HarmonicClassifier(), OUTLIER, "1 unlabeled rows are outliers"),
        (ce.SelfTrainingClassifier(DummyClassifier()), LINE, "No unlabeled row was adopted"),
        (ce.SelfTrainingClassifier(selection="mahalanobis"), TWO_LABELS, "Euclidean"),
        (ce.CoForestClassifier(4, threshold=1), LINE, "No unlabeled row was adopted"),
        (ce.CoTrainingClassifier(n_iter=1), LINE, "both views are that column"),
        (ce.DemocraticCoLearningClassifier([DummyClassifier()] * 3), BLOBS, "all of them vote"),
        (ce.SafeClassifier(), TWO_LABELS, "no label can be held out"),
        (ce.SafeSVC(random_state=0), LINE, "a supervised SVM was kept"),
        (ce.AssembleClassifier(KNeighborsClassifier(), n_estimators=1), LINE, "takes no weights"),
        (
            ce.AssembleClassifier(DummyClassifier(strategy="constant", constant=0), n_estimators=1),
            (LINE[0], [*LINE[1][:20], *["b"] * 20]),
            "one supervised learner stands in",
        ),
    ],
)
def test_a_fallback_is_recorded_and_logged(model, data, words, caplog):
    caplog.set_level("INFO", "coensemble")
    assert sum(words in each for each in model.fit(*data).fallbacks_) == 1
    assert words in caplog.text


def test_min_cut_says_when_it_is_the_harmonic_solution(caplog):
    # In a clique, the lightest cut only snips off a labeled node.
    clique, y = sparse.csr_array(np.ones((12, 12))), ["a", "b", *[None] * 10]
    model = ce.MinCutClassifier(noise=0, random_state=0).fit(None, y, graph=clique)
    assert model.n_kept_cuts_.tolist() == [0]
    assert_allclose(model.label_distributions_[2:], 0.5)
    assert "harmonic solution was used" in model.fallbacks_[0]
    assert model.fallbacks_[0] in caplog.text
    assert model.fit(*LINE).fallbacks_ == []
    assert model.n_kept_cuts_.tolist() == [5]


def test_functions_log_their_fallbacks(caplog):
    ce.graph.solve(sparse.csr_array([[2.0, 1], [1, 2]]), np.array([[1.0], [0]]), max_iter=1)
    assert "1 iterations were too few" in caplog.text
    X, _, truth = clusters()
    compare([DummyClassifier()], X, truth, fractions=[0.025], seeds=[0])
    assert "keeps labels of one class" in caplog.text
