import numpy as np
import pandas as pd
import pytest
from helpers import WeightChecker, blobs, clusters
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, semi_supervised
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from coensemble import (
    AutoCoEnsembleClassifier,
    CoBoostClassifier,
    CoEnsembleClassifier,
    SafeClassifier,
    SelfTrainingClassifier,
)
from coensemble.model_selection import hide_labels
from coensemble.wrapper._choosing import keep_class_shares


class Scripted(ClassifierMixin, BaseEstimator):
    """Answers `answers[i]` for the row `[i]`, or `later[i]` once taught, and notes its lessons."""

    def __init__(self, answers="", later=None):
        self.answers = answers
        self.later = later

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.taught_ = {int(i): label for [i], label in zip(X, y, strict=True) if i > 1}
        return self

    def predict(self, X):
        answers = self.later if self.taught_ and self.later else self.answers
        return np.array([answers[int(i)] for [i] in X], dtype=object)


ROWS, LABELS = np.arange(6)[:, None], ["a", "b", None, None, None, None]
#          rows: 012345
ANSWERS = ["abaaab", "abaaab", "abaabb", "ababba"]


def lessons(members, **params):
    model = CoEnsembleClassifier(members, **params).fit(ROWS, LABELS)
    return [member.taught_ for member in model.estimators_]


def test_algorithm_1_by_hand():
    # At 0.7 all three others must agree. Row 2 is unanimous; on rows 3 and 5 only the last
    # member dissents, so it alone is taught them; row 4 is split two against two.
    assert lessons([Scripted(a) for a in ANSWERS]) == [
        {2: "a"},
        {2: "a"},
        {2: "a"},
        {2: "a", 3: "a", 5: "b"},
    ]


def test_two_of_three_is_enough_at_a_lower_threshold():
    taught = lessons([Scripted(a) for a in ANSWERS], threshold=2 / 3)
    assert [each[4] for each in taught] == ["b", "b", "a", "a"]


def test_max_pl_takes_the_most_confident():
    members = [Scripted(a) for a in ["abaaaa", "ababaa", "abbbab", "abaaaa"]]
    assert lessons(members, threshold=0.5, max_pl=1)[3] == {4: "a"}


def test_retained_rows_stay_and_fresh_ones_are_replaced():
    members = [Scripted("abaaaa", later="abbbbb")] * 3
    assert lessons(members, n_iter=2, max_pl=1, retain_pl=True)[0] == {2: "a", 3: "b"}
    assert lessons(members, n_iter=2, max_pl=1)[0] == {2: "b"}


def test_pseudo_labels_come_from_the_start_of_the_iteration():
    assert (
        lessons([Scripted("abaaaa", later="abbbbb")] * 3) == [dict.fromkeys(range(2, 6), "a")] * 3
    )


@pytest.mark.parametrize("voting", ["hard", "soft"])
def test_zero_iterations_is_the_supervised_vote(voting):
    X, y, truth = blobs(spread=5)
    members = [("lr", LogisticRegression()), ("nb", GaussianNB()), ("knn", KNeighborsClassifier())]
    vote = VotingClassifier(members, voting=voting).fit(X[pd.notna(y)], truth[pd.notna(y)])
    ours = CoEnsembleClassifier(members, n_iter=0, voting=voting).fit(X, y)
    assert_array_equal(ours.predict(X), vote.predict(X))


def test_co_ensembling_gains_on_digits():
    X, truth = load_digits(return_X_y=True)
    y = hide_labels(truth, 0.05, random_state=0)
    before, after = (CoEnsembleClassifier(n_iter=n, random_state=0).fit(X, y) for n in (0, 1))
    assert after.score(X, truth) > before.score(X, truth)


def test_self_training_agrees_with_scikit_learn():
    X, y, truth = blobs(spread=5)
    ours = SelfTrainingClassifier(GaussianNB(), threshold=0.9, n_iter=3).fit(X, y)
    theirs = semi_supervised.SelfTrainingClassifier(GaussianNB(), threshold=0.9, max_iter=3)
    theirs.fit(X, np.where(pd.isna(y), -1, truth))
    assert ours.n_iter_ == 3
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_self_training_gains_on_separated_classes():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 2
    X, y = (
        rng.normal(size=(600, 30)) + 0.7 * truth[:, None],
        hide_labels(truth, per_class=4, random_state=0),
    )
    before, after = (SelfTrainingClassifier(n_iter=n).fit(X, y).score(X, truth) for n in (0, 10))
    assert 1 - after < 0.9 * (1 - before)


def test_quotas_follow_the_labeled_shares():
    X, y, _ = clusters()
    y[[1, 2, 3, 5, 6]] = "a"
    model = SelfTrainingClassifier(GaussianNB(), n_iter=1, max_pl=6, class_quotas=True).fit(X, y)
    assert model.estimator_.class_count_.tolist() == [10 + 4, 5 + 2]


def test_mahalanobis_selection_ignores_linear_maps():
    X, y, _ = blobs(spread=4)
    mix = np.random.default_rng(0).normal(size=(4, 4))
    model = SelfTrainingClassifier(LinearDiscriminantAnalysis(), selection="mahalanobis", max_pl=20)
    plain = model.fit(X, y).label_distributions_
    assert_allclose(model.fit(X @ mix + 5, y).label_distributions_, plain, atol=1e-8)
    by_confidence = model.set_params(selection="confidence").fit(X, y).label_distributions_
    assert not np.allclose(by_confidence, plain, atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        SelfTrainingClassifier(DummyClassifier()),
        CoEnsembleClassifier([DummyClassifier()] * 3, voting="soft"),
    ],
)
def test_it_is_said_why_nothing_was_adopted(model, caplog):
    assert model.fit(*clusters()[:2]).termination_condition_ == "none_adopted"
    assert "highest confidence was 0.5" in caplog.text


WRAP = [
    SelfTrainingClassifier,
    lambda base: CoEnsembleClassifier([base] * 3),
    lambda base: AutoCoEnsembleClassifier(candidates=[base], n_jobs=1),
]
BY_NAME = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["c"]), ("passthrough", ["x"])
    ),
    LogisticRegression(),
)


@pytest.mark.parametrize("wrap", WRAP)
@pytest.mark.parametrize("base", [BY_NAME, StackingClassifier([("p", BY_NAME)], cv=2)])
def test_the_frame_reaches_the_base_model(wrap, base):
    X, y, truth = clusters()
    frame = pd.DataFrame({"c": list("uvw") * 13 + ["new"], "x": X[:, 0]}, index=range(99, 59, -1))
    assert_array_equal(wrap(base).fit(frame, y).predict(frame), truth)


@pytest.mark.parametrize("wrap", WRAP)
def test_each_fit_gets_its_own_weights(wrap):
    X, y, truth = clusters()
    model = wrap(make_pipeline(WeightChecker())).fit(X, y, sample_weight=1 + X[:, 0])
    assert_array_equal(model.transduction_, truth)


def test_unsuitable_base_models_are_named():
    X, y, _ = clusters()
    with pytest.raises(ValueError, match=r"SVC.*no predict_proba"):
        SelfTrainingClassifier(SVC()).fit(X, y)
    with pytest.raises(ValueError, match=r"KNeighbors.*does not take it"):
        SelfTrainingClassifier(KNeighborsClassifier()).fit(X, y, np.ones(40))
    with pytest.raises(ValueError, match="at least 2"):
        CoEnsembleClassifier([DecisionTreeClassifier()]).fit(X, y)


def topics(n_rows=900):
    """Short texts from a large vocabulary, of which each class prefers a third."""
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 3
    own = 3 * rng.integers(300, size=(n_rows, 15)) + truth[:, None]
    words = np.where(rng.random(own.shape) < 0.5, own, rng.integers(900, size=own.shape))
    texts = pd.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words]})
    return texts, hide_labels(truth, 0.1, random_state=0), truth


def test_self_training_on_text_lets_no_class_swallow_the_others():
    X, y, truth = topics()
    base = make_pipeline(
        make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression(C=10)
    )
    supervised, plain, default = (
        SelfTrainingClassifier(base, **params).fit(X, y)
        for params in ({"n_iter": 0}, {"balance": False}, {})
    )
    assert default.balance_
    assert default.n_iter_ > 0
    assert plain.score(X, truth) < supervised.score(X, truth) - 0.1
    assert default.score(X, truth) > supervised.score(X, truth) - 0.02


@pytest.mark.parametrize(
    ("held", "budget", "expected"),
    [([], 9, [0, 1, 2, 3, 7]), ([0, 0, 0], 9, [0, 7]), ([], 3, [0, 1, 7])],
)
def test_pseudo_labels_keep_the_class_shares(held, budget, expected):
    labels, y = np.array([0] * 7 + [1]), np.array([0, 0, 1])
    kept = keep_class_shares(np.arange(8), labels, y, np.array(held, dtype=int), budget)
    assert kept.tolist() == expected


@pytest.mark.parametrize("wrap", [*WRAP, lambda base: SafeClassifier(SelfTrainingClassifier(base))])
@pytest.mark.parametrize("requested", [False, True])
def test_weights_arrive_with_metadata_routing(wrap, requested):
    X, y, truth = clusters()
    with config_context(enable_metadata_routing=True):
        base = WeightChecker().set_fit_request(sample_weight=requested or None)
        model = wrap(make_pipeline(base)).fit(X, y, sample_weight=1 + X[:, 0])
    assert_array_equal(model.transduction_, truth)


def test_a_step_that_declines_weights_gets_none():
    X, y, _ = clusters()
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        base = make_pipeline(scaler, LogisticRegression().set_fit_request(sample_weight=True))
        model = SelfTrainingClassifier(base, n_iter=0).fit(X, y, sample_weight=1 + X[:, 0])
    assert_allclose(model.estimator_[0].mean_, X[::4].mean(axis=0))


@pytest.mark.parametrize(
    "base",
    [make_pipeline(StandardScaler(), GaussianNB()), AdaBoostClassifier(n_estimators=2)],
)
def test_boosting_weighs_rows_with_metadata_routing(base):
    X, y, _ = blobs()
    model = CoBoostClassifier(base, n_estimators=2, n_jobs=2, random_state=0)
    expected = model.fit(X, y).label_distributions_
    with config_context(enable_metadata_routing=True):
        assert_array_equal(model.fit(X, y).label_distributions_, expected)
