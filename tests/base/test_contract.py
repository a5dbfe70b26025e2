"""What every estimator promises."""

import pickle
import re
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import QUICK, QUICK_NUMBERS, blobs, clusters
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_clusterer, is_regressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import coensemble
from coensemble.meta._defaults import forest_learner
from coensemble.model_selection import SemiSupervisedKFold, labeled_scorer


def small(cls):
    estimator = cls()
    cheaper = {"random_state": 0, "n_estimators": 12, "n_jobs": 1, "n_starts": 2, "n_cuts": 2}
    if cls.__module__.startswith("coensemble.neural"):
        cheaper |= {"n_steps": 20, "learning_rate": 0.03, "batch_size": 32}
        cheaper |= {"hidden_layer_sizes": (32,), "unlabeled_weight": 0.1}
    cheaper["candidates"] = QUICK if is_classifier(estimator) else QUICK_NUMBERS
    return estimator.set_params(**{k: v for k, v in cheaper.items() if k in estimator.get_params()})


# These take more than one label a row, and have tests of their own.
SEVERAL_LABELS = ("AutoCoEnsembleTagger", "AutoCoEnsembleMultiOutput")
ESTIMATORS = [small(cls) for name, cls in coensemble.all_estimators() if name not in SEVERAL_LABELS]


def expected_failures(estimator):
    failures = {"check_classifiers_classes": "A y of only -1 and 1 is refused as ambiguous."}
    name = type(estimator).__name__
    if name == "SelfTrainingClassifier":
        return {}  # scikit-learn exempts its own class of this name, and so ours.
    reason = None
    if re.search("Forest|Auto|CoLearning|TriTraining", name):
        reason = "Bootstrap samples and folds draw a weighted row whole, but repeats one by one."
    elif name == "CoTrainingRegressor":
        reason = "A weighted row is one neighbour, but its repeats are several."
    elif type(estimator).__module__.startswith("coensemble.neural"):
        reason = "Batches are drawn at random, from rows in another order."
    elif re.search("Boost|Assemble", name) and name != "SemiBoostClassifier":
        reason = "As in scikit-learn's AdaBoost, rounding breaks the trees' ties differently."
    # On the sparse data, statistical co-learning's two members happen to agree everywhere.
    for kind in ["dense", "sparse"][: 1 if "Statistical" in name else 2] if reason else []:
        failures[f"check_sample_weight_equivalence_on_{kind}_data"] = reason
    return failures


# The other checks are about types, shapes and errors, which a few steps of training show as well.
NEED_TRAINING = "_train|_classes|_predictions|equivalence|invariance|check_clustering"


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    if not re.search(NEED_TRAINING, check.func.__name__):
        monkeypatch.setattr(forest_learner, "__defaults__", (2, "sqrt"))
        briefer = {"n_estimators": 2, "n_steps": 3}
        own = estimator.get_params(deep=False)
        estimator = clone(estimator).set_params(**{k: v for k, v in briefer.items() if k in own})
    check(estimator)


def each(*kinds):
    chosen = [estimator for estimator in ESTIMATORS if any(kind(estimator) for kind in kinds)]
    return pytest.fixture(params=chosen, ids=lambda estimator: type(estimator).__name__)


@each(is_classifier)
def model(request):
    return clone(request.param)


@each(is_regressor)
def regressor(request):
    return clone(request.param)


@each(is_classifier, is_regressor, is_clusterer)
def learner(request):
    return clone(request.param)


@pytest.mark.parametrize(
    ("name", "cls"), [each for each in coensemble.all_estimators() if each[0] not in SEVERAL_LABELS]
)
def test_runs_with_no_arguments(name, cls):
    X, y, truth = clusters([0, 10, 20])
    assert getattr(coensemble, name) is cls
    model = coensemble.FeatureExtractionClassifier(cls()) if hasattr(cls, "transform") else cls()
    assert_allclose(model.fit(X, y).transduction_.astype(float), truth.astype(float), atol=2)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, ""])
def test_in_regression_minus_one_is_a_number(regressor, gap):
    X, y, truth = clusters([-1, 5], gap=gap)
    regressor.fit(X, y)
    assert_allclose(regressor.transduction_, truth.astype(float), atol=1)
    assert_array_equal(regressor.transduction_[::4], truth[::4])
    assert regressor.score(X, y) > 0.9
    assert np.isfinite(regressor.predict([[1e6]])).all()


def test_a_regressor_refuses_what_is_no_number(regressor):
    X, y, _ = clusters()
    with pytest.raises(ValueError, match="finite numbers, but the column 'y' holds 'a'"):
        regressor.fit(X, y)
    with pytest.raises(ValueError, match="No row has a label"):
        regressor.fit(X, [None] * 40)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", "  ", -1, "-1", "?", "NA"])
def test_gaps_are_never_a_class(model, gap):
    X, y, truth = clusters(gap=gap)
    model.fit(X, y)
    assert model.classes_.tolist() == ["a", "b"]
    assert_array_equal(model.transduction_, truth)
    assert model.score(X, y) == 1


def test_minus_one_is_a_class_beside_real_gaps(model):
    X, y, truth = clusters([-1, 1], gap=np.nan)
    assert_array_equal(model.fit(X, y.astype(float)).transduction_, truth)
    with pytest.raises(ValueError, match="only -1 and 1, which is ambiguous"):
        model.fit(X, truth.astype(int))


@pytest.mark.parametrize(
    ("names", "convert", "kind"),
    [
        ("ab", lambda y: pd.Series(y, dtype="string"), "O"),
        ("ab", lambda y: pd.Series(pd.Categorical(y, ["unused", "b", "a"])), "O"),
        ([1, 2], lambda y: pd.Series(y, dtype="Int64"), "i"),
        ([False, True], lambda y: pd.Series(y, dtype="boolean"), "b"),
        ([3, 7], lambda y: pl.Series(y.tolist()), "i"),
        ([1, 2], list, "i"),
    ],
)
def test_labels_keep_their_type(model, names, convert, kind):
    X, y, truth = clusters(names)
    model.fit(X, convert(y))
    assert model.transduction_.tolist() == truth.tolist()
    assert model.transduction_.dtype.kind == model.predict(X).dtype.kind == kind


def test_spellings_of_a_label_are_one_class(model, caplog):
    X, y, _ = clusters(["ham", "spam"])
    y[[20, 24]] = "Spam", "spam "
    model.fit(X, y)
    assert model.classes_.tolist() == ["ham", "spam"]
    assert model.transduction_[[20, 21, 24]].tolist() == ["Spam", "spam", "spam "]
    assert "read as one class" in caplog.text


def test_a_wrong_label_stays(model):
    X, y, _ = clusters()
    y[8] = "b"
    assert model.fit(X, y).transduction_[8] == "b"
    assert model.label_distributions_[8].tolist() == [0, 1]


def test_cross_validation(model):
    X, y, _ = clusters([0, 1])
    assert cross_val_score(model, X, y, cv=SemiSupervisedKFold()).tolist() == [1] * 5
    search = GridSearchCV(
        make_pipeline(StandardScaler(), model),
        {"standardscaler__with_std": [True]},
        cv=SemiSupervisedKFold(2),
        scoring=labeled_scorer("f1_macro"),
    )
    assert search.fit(X, y).best_score_ == 1


def test_far_rows_get_low_confidence(model):
    X, y, truth = clusters()
    X, y = np.r_[X, 1000 + np.arange(10)[:, None] / 10], np.r_[y, [None] * 10]
    model.fit(X, y)
    assert_array_equal(model.transduction_[:40], truth)
    far = np.r_[model.label_distributions_[40:], model.predict_proba([[1e6]])]
    assert_allclose(far.sum(axis=1), 1)
    assert far.max() < 0.6


def test_duplicate_rows_do_no_harm(model):
    X, y, truth = clusters()
    copies = np.repeat(np.flatnonzero(pd.isna(y)), 15)
    model.fit(np.r_[X, X[copies]], np.r_[y, y[copies]])
    assert_array_equal(model.transduction_, np.r_[truth, truth[copies]])


@pytest.mark.parametrize(
    "labeled", [[0, 4, 8, 20, 24, 28, 44, 52], [0, 4, 20, 24, 48], [8, 28, 48]]
)
def test_rare_classes_are_kept(model, labeled):
    X, _, truth = clusters("abc")
    y = np.where(np.isin(np.arange(60), labeled), truth, None)
    if hasattr(model, "hidden_layer_sizes"):
        # From one label per class, a network needs a few more steps to place its boundaries.
        model.set_params(n_steps=40)
    assert (model.fit(X, y).transduction_[40:] == "c").mean() >= 0.8


def test_all_labels_none_or_one_class(model):
    X, y, truth = clusters()
    assert_array_equal(model.fit(X, truth).predict(X), truth)
    with pytest.raises(ValueError, match="No row has a label"):
        model.fit(X, [None] * 40)
    with pytest.raises(ValueError, match="Only one class"):
        model.fit(X, np.where(y == "a", y, None))


def test_a_fit_leaves_no_trace(learner, tmp_path, monkeypatch):
    model, (X, y, _) = learner, blobs()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    if "random_state" in model.get_params():
        model.set_params(random_state=None)
    before = pickle.dumps((X, y, np.random.get_state()))  # noqa: NPY002
    model.fit(X, y).predict(X)
    assert pickle.dumps((X, y, np.random.get_state())) == before  # noqa: NPY002
    assert not list(tmp_path.iterdir())


def test_one_seed_gives_one_result(learner):
    X, y, _ = blobs(spread=4)
    result = "label_distributions_" if is_classifier(learner) else "transduction_"
    first = getattr(learner.fit(X, y), result)
    for change in [{"n_jobs": 2}, {"n_jobs": -1}] if "n_jobs" in learner.get_params() else [{}]:
        again = getattr(clone(learner).set_params(**change).fit(X, y), result)
        if ".neural." in type(learner).__module__:
            # torch splits its sums among the threads, which changes their rounding.
            assert_allclose(again, first, rtol=0, atol=1e-5)
        else:
            assert_array_equal(again, first)
    assert_array_equal(getattr(learner.fit(X, y), result), first)


def test_weights_are_not_ignored(model):
    if isinstance(model, coensemble.MinCutClassifier | coensemble.MarkovFieldClassifier):
        pytest.skip("A label is a hard constraint, so its weight counts only among equal rows.")
    X, y, _ = blobs(120, keep=0.4, centers=2, spread=8)
    # With few columns, a randomised tree has no splits to choose between.
    X = np.c_[X, np.random.default_rng(0).normal(size=(120, 14))]
    shares = [model.fit(X, y, np.where(y == k, 5, 1)).predict_proba(X)[:, 1].mean() for k in (0, 1)]
    assert shares[0] != shares[1]


def test_metadata_routing_changes_no_weighted_result(model):
    X, y, _ = clusters()
    weight = 1 + np.arange(len(y)) % 3
    expected = clone(model).fit(X, y, weight).label_distributions_
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(model.set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=weight)
    assert_array_equal(model.label_distributions_, expected)
