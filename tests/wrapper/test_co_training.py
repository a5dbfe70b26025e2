from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import added, blobs, two_views
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, minimize
from sklearn.datasets import make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import coensemble as ce
from coensemble._utils.statistics import NoiseRule, worth
from coensemble.meta._learned_views import split_loss
from coensemble.model_selection import compare, hide_labels, plot_comparison

THREE = [GaussianNB(), LogisticRegression(), KNeighborsClassifier(3)]


def test_the_noise_rule_by_hand():
    rule = NoiseRule()
    # At first W' = ⌊0.25 / 0.25⌋ + 1 = 2, so fewer than 0.5 * 2 / 0.25 = 4 rows may be taken.
    assert rule.admit(0.25, 100) == 3
    assert rule.admit(0.25, 100) == rule.admit(0.2, 100) == 0
    assert rule.admit(0.05, 100) == 14
    assert rule.admit(0.0, 100) == 100
    assert (worth(100, 25), worth(100, 80)) == (25, 0)


@given(st.lists(st.tuples(st.floats(0, 1).map(lambda e: round(e, 3)), st.integers(0, 999))))
def test_admitted_sets_grow_and_hold_fewer_mistakes(offers):
    rule = NoiseRule()
    history = [
        (error, size) for error, available in offers if (size := rule.admit(error, available))
    ]
    for (last_error, last_size), (error, size) in pairwise(history):
        assert size > last_size
        assert error * size < last_error * last_size + 1e-9


@pytest.mark.parametrize(
    "model",
    [ce.TriTrainingClassifier(LinearSVC()), ce.EnsembleCoTrainingClassifier(THREE, n_iter=9)],
)
def test_members_obey_the_noise_rule(model):
    X, y, _ = blobs(600, spread=4)
    model.set_params(random_state=0).fit(X, y)
    assert model.rounds_
    assert model.termination_condition_ == "no_change"
    for before, after in pairwise(model.rounds_):
        for size, error, last_size, last_error in zip(
            *after.values(), *before.values(), strict=True
        ):
            if last_size and size != last_size:
                assert size > last_size
                assert error * size < last_error * last_size


def test_ensemble_co_training_without_unlabeled_rows_is_the_soft_vote():
    X, _, y = blobs(spread=5)
    vote = VotingClassifier(list(zip("abc", THREE, strict=True)), voting="soft").fit(X, y)
    assert_allclose(
        ce.EnsembleCoTrainingClassifier(THREE).fit(X, y).predict_proba(X), vote.predict_proba(X)
    )


def test_identical_democrats_add_no_row():
    model = ce.DemocraticCoLearningClassifier([GaussianNB()] * 3).fit(*blobs(spread=5)[:2])
    assert (model.rounds_, model.termination_condition_) == ([], "none_adopted")


@pytest.mark.parametrize(
    "model",
    [
        ce.StatisticalCoLearningClassifier(
            [DecisionTreeClassifier(max_depth=2), GaussianNB()], n_iter=5
        ),
        ce.DemocraticCoLearningClassifier(THREE, n_iter=5),
    ],
)
def test_each_accepted_batch_raises_the_worth_of_the_training_set(model):
    X, y, _ = blobs(600, spread=3.5)
    rounds = model.set_params(random_state=0).fit(X, y).rounds_
    sizes = np.array([[0] * len(rounds[0]["rows"]), *(each["rows"] for each in rounds)])
    wrong = sizes * np.array([rounds[0]["errors"], *(each["errors"] for each in rounds)])
    values = np.vectorize(worth)(120 + sizes, wrong)
    assert_array_equal(np.diff(values, axis=0) > 1e-9, np.diff(sizes, axis=0) > 0)


def test_rasco_with_one_full_subspace_is_self_training_with_quotas():
    X, y, _ = blobs(spread=5)
    rasco = ce.RascoClassifier(
        GaussianNB(), n_estimators=1, max_features=1.0, n_iter=4, growth=0.5, selection="confident"
    )
    alone = ce.SelfTrainingClassifier(
        GaussianNB(), threshold=0, n_iter=4, max_pl=30, class_quotas=True
    )
    assert_allclose(rasco.fit(X, y).predict_proba(X), alone.fit(X, y).predict_proba(X))
    assert rasco.rounds_[-1]["rows"] == [120]


def test_views_by_name_or_position():
    X, y, _ = blobs(spread=5)
    frame = pd.DataFrame(X, columns=[*"abcd"])
    named = ce.CoTrainingClassifier(GaussianNB(), views=[["A", "c"], ["b"]]).fit(frame, y)
    placed = ce.CoTrainingClassifier(GaussianNB(), views=[[0, 2], [-3]]).fit(X, y)
    assert named.estimators_[0].estimator_.feature_names_in_.tolist() == ["a", "c"]
    assert_allclose(named.label_distributions_, placed.label_distributions_)
    for views, message in (
        ([["a"], ["z"]], "no column 'z'"),
        ([[0], [4]], "has 4 columns"),
        ([[0]], "two"),
    ):
        with pytest.raises(ValueError, match=message):
            named.set_params(views=views).fit(frame, y)


def test_splitting_columns_into_views():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 6)) + np.outer(y, [0, 0, 5, 0, 4, 0])
    members = (
        ce.CoTrainingClassifier(views="mutual_information", random_state=0).fit(X, y).estimators_
    )
    assert [set(member.view.positions) & {2, 4} for member in members] in ([{2}, {4}], [{4}, {2}])
    members = ce.CoTrainingClassifier(views="pca").fit(X, y).estimators_
    assert_allclose(
        np.corrcoef(np.hstack([member.view(X) for member in members]).T), np.eye(6), atol=1e-9
    )


def test_co_regularisation_minimises_its_objective():
    X, y, truth = blobs(60, keep=0.4, centers=2, spread=6)
    given = pd.notna(y)
    model = ce.CoRegularizedClassifier(
        views=[[0, 1], [2, 3]], kernel="linear", agreement=2, ridge=3
    )
    Z, share = (X - X[given].mean(axis=0)) / X[given].std(axis=0), truth[given].mean()

    def objective(w):
        f = np.array([Z[:, :2] @ w[:2], Z[:, 2:] @ w[2:]])
        errors = ((f[:, given] - truth[given] + share) ** 2).sum()
        return errors + 3 * w @ w + 2 * 24 * ((f[0] - f[1])[~given] ** 2).mean()

    expected = (Z @ minimize(objective, np.zeros(4)).x / 2 + share).clip(0, 1)
    assert_allclose(model.fit(X, y).predict_proba(X)[:, 1], expected, atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        ce.CoTrainingClassifier(GaussianNB(), growth=3),
        ce.RascoClassifier(GaussianNB(), growth=3),
        ce.TriTrainingClassifier(GaussianNB()),
        ce.EnsembleCoTrainingClassifier(
            [GaussianNB(), LogisticRegression(), LinearDiscriminantAnalysis()]
        ),
        ce.DemocraticCoLearningClassifier(THREE),
        ce.StatisticalCoLearningClassifier([GaussianNB(), LogisticRegression()]),
        ce.CoRegularizedClassifier(kernel="linear", agreement=1),
    ],
)
def test_a_gain_on_independent_views(model):
    [result] = compare([model], *two_views(), fractions=[0.04], seeds=range(6)).itertuples()
    assert result.error < result.baseline_error


def test_the_safe_classifier_keeps_a_gain_and_averts_a_loss():
    X, truth = make_moons(600, noise=0.05, random_state=0)
    safe = ce.SafeClassifier(ce.LabelSpreadingClassifier(alpha=0.99), random_state=0)
    safe.fit(X, hide_labels(truth, per_class=5, random_state=0))
    assert (safe.used_unlabeled_, np.mean(safe.transduction_ == truth)) == (True, 1)
    # The clusters lie along the first column, but the class along the second.
    rng = np.random.default_rng(0)
    X = np.c_[10 * rng.integers(2, size=2000), np.zeros(2000)] + rng.normal(size=(2000, 2))
    y = hide_labels(X[:, 1] > 0, 0.03, random_state=0)
    mixture = ce.GaussianMixtureClassifier(
        covariance="tied", n_iter=100, shrinkage=0, unlabeled_weight=1
    )
    safe.set_params(estimator=mixture).fit(X, y)
    assert not safe.used_unlabeled_
    assert safe.score(X, X[:, 1] > 0) > mixture.fit(X, y).score(X, X[:, 1] > 0) + 0.05


def test_compare_against_a_named_baseline_with_gaps_in_y():
    from matplotlib.figure import Figure

    X, truth = make_moons(400, noise=0.05, random_state=0)
    y = hide_labels(np.array(["a", "b"])[truth], 0.5, random_state=0)
    estimators = {"linear": LogisticRegression(), "graph": ce.LabelSpreadingClassifier(alpha=0.99)}
    result = compare(estimators, X, y, fractions=[0.1, 0.3], seeds=range(6), baseline="linear")
    assert result.loc["linear", "tie"].tolist() == result.loc["graph", "win"].tolist() == [6, 6]
    assert_allclose(result.loc["graph", "p_value"], 2 / 2**6)
    assert_allclose(result.loc["graph", "baseline_error"], result.loc["linear", "error"])
    ax = plot_comparison(result, Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["linear", "graph"]


def test_compare_survives_a_split_that_keeps_one_class():
    y = np.arange(100) > 0
    result = compare([ce.DensityTreeClassifier()], y[:, None] * 1.0, y, fractions=[0.02], seeds=[0])
    assert result.error.tolist() == [1 / 98]


def test_bayesian_co_training_is_the_dense_gaussian_process():
    X, truth = two_views()
    X, truth, halves = X[:60, :6], truth[:60], [[0, 1, 2], [3, 4, 5]]
    model = ce.BayesianCoTrainingClassifier(
        views=halves, view_precision=[2, 5], unlabeled_weight=None, noise=0.1, kernel="linear"
    )
    model.fit(X, np.where(np.arange(60) < 20, truth, -1))
    features = model._features(X)
    kernel = np.linalg.inv(
        sum(np.linalg.inv(f @ f.T + np.eye(60) / t) for f, t in zip(features, [2, 5], strict=True))
    )
    mean = kernel[20:, :20] @ np.linalg.solve(kernel[:20, :20] + 0.1 * np.eye(20), truth[:20] - 0.5)
    assert_allclose(np.hstack(features)[20:] @ model._solution[:, 1], mean, atol=1e-8)


def test_bayesian_co_training_gains_and_sets_a_useless_view_aside():
    X, truth = two_views()
    assert (
        added(
            ce.BayesianCoTrainingClassifier(kernel="linear", random_state=0),
            X,
            np.where(np.arange(500) < 10, truth, -1),
            truth,
        )
        > 0
    )
    X[:, 14:] = np.random.default_rng(1).normal(size=(500, 6))
    model = ce.BayesianCoTrainingClassifier(
        views=[range(7), range(7, 14), range(14, 20)], n_centers=60, random_state=0
    )
    assert model.fit(X, np.where(np.arange(500) < 80, truth, -1)).view_precision_.argmin() == 2


def test_learned_views_each_get_a_telling_column():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 8)) + 2.5 * np.outer(truth, np.isin(np.arange(8), [2, 5]))
    for seed in range(3):
        model = ce.CoRegularizedClassifier(views="learned", random_state=seed).fit(
            X, np.where(np.arange(200) < 40, truth, -1)
        )
        first, second = (set(view.positions) for view in model._views)
        assert sorted([*first, *second]) == list(range(8))
        assert len(first & {2, 5}) == 1
    flat, args = rng.normal(size=2 * 8 * 2) / 3, (X[:30], np.eye(2)[truth[:10]], 50)
    assert_allclose(
        split_loss(flat, *args)[1],
        approx_fprime(flat, lambda w: split_loss(w, *args)[0], 1e-7),
        atol=1e-3,
    )


@pytest.mark.parametrize(("n_labeled", "n_folds"), [(100, 5), (1500, 2)])
def test_errors_are_estimated_on_no_more_folds_than_needed(n_labeled, n_folds):
    sizes = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    truth = np.arange(2000) % 2
    X = np.random.default_rng(0).normal(size=(2000, 2)) + truth[:, None]
    model = ce.EnsembleCoTrainingClassifier([Counting()] * 3, n_iter=1)
    model.fit(X, np.where(np.arange(2000) < n_labeled, truth, -1))
    assert sizes.count(n_labeled * 4 // 5) == 3 * n_folds
