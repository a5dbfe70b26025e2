from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, clusters, two_views
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import coensemble as ce
from coensemble.boosting._objective import Task
from coensemble.boosting._similarity import similarity
from coensemble.model_selection import compare

STUMP = DecisionTreeClassifier(max_depth=1, random_state=0)
HALVES = [[0, 1], [2, 3]]
BOOSTERS = [cls for _, cls in ce.all_estimators() if ".boosting." in cls.__module__]


def objective_of(model, n_classes, n_steps=0):
    """A method's objective on a small table after some random members, and the dense S."""
    X, y, _ = blobs(60, keep=0.4, centers=n_classes, spread=6)
    data, rng = model._read(X, y, None)[0], np.random.RandomState(0)
    n_views = len(model._learners(data, rng))
    objective = model._objectives(data)(Task(data.y, np.ones(60), n_classes, 1000, rng))
    for step in range(n_steps):
        objective.add(step % n_views, rng.randint(n_classes, size=60), rng.uniform(0.1, 0.5))
    similar = similarity(data, 10)
    return objective, similar.to_labeled.toarray(), similar.among.toarray()


def ada_boost(X, y):
    return AdaBoostClassifier(STUMP, n_estimators=8).fit(X, y)


@pytest.mark.parametrize("cls", [ce.MultiSemiAdaBoostClassifier, ce.AssembleClassifier])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_without_unlabeled_rows_it_is_samme(cls, n_classes):
    X, _, y = blobs(centers=n_classes, spread=6)
    ours, theirs = cls(STUMP, n_estimators=8, learning_rate=1).fit(X, y), ada_boost(X, y)
    assert_allclose(ours.ensembles_[0].steps, theirs.estimator_weights_)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    ("model", "views"),
    [
        (ce.RegBoostClassifier(unlabeled_weight=0), [[0, 1, 2, 3]]),
        (ce.SERBoostClassifier(unlabeled_weight=0), [[0, 1, 2, 3]]),
        (ce.CoBoostClassifier(views=HALVES, unlabeled_weight=0, smoothing=0), HALVES),
        (ce.AgreementBoostClassifier(views=HALVES, unlabeled_weight=0), HALVES),
    ],
)
def test_without_the_unlabeled_term_it_is_one_adaboost_per_view(model, views):
    X, y, truth = blobs(keep=0.7, centers=2, spread=7)
    model.set_params(estimator=STUMP, n_estimators=8, learning_rate=1)
    rounds = pd.DataFrame(model.fit(X, y).rounds_)
    for view, columns in enumerate(views):
        theirs = ada_boost(X[pd.notna(y)][:, columns], truth[pd.notna(y)])
        assert_allclose(2 * rounds.step[rounds.view == view], theirs.estimator_weights_, atol=5e-3)


@pytest.mark.parametrize(
    "cls", [cls for cls in BOOSTERS if cls not in (ce.CoBoostClassifier, ce.RegBoostClassifier)]
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_loss_never_rises(cls, n_classes):
    X, y, _ = blobs(centers=n_classes, spread=6)
    model = cls(n_estimators=15, random_state=0)
    # A warm-up has another loss, and weights by confidence descend on none.
    published = {"warm_up": 0, "weighting": "margin", "penalty": "exponential"}
    model.set_params(**{k: v for k, v in published.items() if k in model.get_params()})
    rounds = pd.DataFrame(model.fit(X, y).rounds_)
    assert rounds.rows.max() > 0
    for _, history in rounds.groupby("class", dropna=False):
        assert len(history) > 1
        assert all(later <= earlier * (1 + 1e-9) for earlier, later in pairwise(history.loss))


@pytest.mark.parametrize(("spread", "n_supervised"), [(9, 5), (0.1, 1)])
def test_a_warm_up_lasts_its_share_of_the_rounds_or_until_a_member_is_perfect(spread, n_supervised):
    X, y, _ = blobs(centers=2, spread=spread)
    model = ce.AssembleClassifier(STUMP, n_estimators=10, warm_up=0.5, random_state=0).fit(X, y)
    assert min(each["round"] for each in model.rounds_ if each["rows"]) == n_supervised + 1


def test_msabs_loss_and_exact_step():
    objective, to_labeled, among = objective_of(
        ce.MultiSemiAdaBoostClassifier(unlabeled_weight=9), 3, 3
    )
    y = objective.task.y

    def loss(G):
        L, U = G[:24], G[24:]
        pairs = (among[..., None] * np.exp(U[None] - U[:, None])).sum()
        pulled = (to_labeled * np.exp(-U[:, y])).sum()
        return np.exp(-L[np.arange(24), y]).mean() + 9 * (pulled / 60 + pairs / 72)

    G = objective.scores()
    assert objective.loss() == pytest.approx(loss(G))
    h = np.r_[y, (to_labeled @ np.eye(3)[y]).argmax(axis=1)]
    steps = np.linspace(0, 5, 1001)
    best = steps[np.argmin([loss(G + step * (np.eye(3)[h] - 1 / 3)) for step in steps])]
    assert objective.step(0, h) == pytest.approx(best, abs=0.01)
    assert best > 0


@pytest.mark.parametrize("algorithm", ["binary", "multiclass"])
def test_semiboosts_first_labels_are_those_of_the_similar_rows(algorithm):
    objective, to_labeled, _ = objective_of(ce.SemiBoostClassifier(algorithm=algorithm), 2)
    targets = objective.targets(0)
    expected = (to_labeled @ np.eye(2)[objective.task.y]).argmax(axis=1)
    assert len(targets.rows) > 50
    assert_array_equal(targets.y[24:], expected[targets.rows[24:] - 24])


def test_semiboosts_loss_falls_by_its_bound():
    objective, to_labeled, among = objective_of(ce.SemiBoostClassifier(), 2, 2)
    F, signs = objective.margins()[24:], objective.task.signs
    pairs = (among * np.exp(F[:, None] - F)).sum()
    expected = (to_labeled * np.exp(-2 * np.outer(F, signs))).sum() + 24 / 36 * pairs
    assert objective.loss() == pytest.approx(expected)
    X, y, _ = blobs(centers=2, spread=6)
    for before, after in pairwise(ce.SemiBoostClassifier(random_state=0).fit(X, y).rounds_):
        assert after["loss"] <= before["loss"] / np.cosh(2 * after["step"]) * (1 + 1e-9)


def test_marginboost_ignores_undecided_rows_and_bounds_its_score():
    assert objective_of(ce.MarginBoostClassifier(), 2)[0].targets(0).rows.max() < 24
    objective = objective_of(ce.MarginBoostClassifier(), 2, 5)[0]
    assert np.abs(objective.g).max() <= 1 + 1e-12
    assert objective.targets(0).rows.max() >= 24


def test_regboosts_step_lowers_the_loss_with_frozen_labels():
    objective = objective_of(ce.RegBoostClassifier(), 2, 3)[0]
    h = (objective.mass[:, 1] > objective.mass[:, 0]).astype(int)
    step = objective.step(0, h)

    def frozen(step):
        return (objective.mass * np.exp(np.outer(2 * h - 1, [step, -step]))).sum()

    assert frozen(step) < min(frozen(0), frozen(0.9 * step), frozen(1.1 * step))


def test_mcssbs_gradient_matches_finite_differences():
    objective = objective_of(ce.MCSSBClassifier(labeled_weight=2), 3)[0]
    G = np.random.default_rng(0).normal(size=(36, 3))
    objective.state = objective._evaluate(G)
    nudges = 1e-6 * np.eye(108).reshape(108, 36, 3)
    slopes = [
        (objective._evaluate(G - d)[0] - objective._evaluate(G + d)[0]) / 2e-6 for d in nudges
    ]
    assert_allclose(objective.gradient().ravel(), slopes, atol=1e-4)
    assert_allclose(objective.gradient().sum(axis=1), 0, atol=1e-9)


def test_serboosts_weight_vanishes_where_the_score_meets_the_prior():
    objective = objective_of(ce.SERBoostClassifier(), 2)[0]
    z = 1 - objective.rates[0, 24:]
    objective.votes[0, 24:, 1] = np.arctanh(z)
    objective.add(0, np.zeros(60, dtype=int), 0.0)
    assert_allclose(objective.targets(0).weight[24:], 0, atol=1e-12)


def test_a_coboost_step_lowers_its_own_views_term():
    objective = objective_of(ce.CoBoostClassifier(views=HALVES), 2, 4)[0]
    objective.targets(0)
    before, h = np.abs(objective.mass).sum(), (objective.mass > 0) ^ (np.arange(60) % 7 == 0)
    objective.add(0, h.astype(int), objective.step(0, h))
    assert np.abs(objective._signed_mass(0)).sum() < 0.9 * before


def test_a_thinned_sample_stands_for_all_unlabeled_rows():
    weight = np.r_[1, 1, np.random.default_rng(0).exponential(size=5000)]
    task = Task(np.array([0, 1]), np.ones(5002), 2, 200, np.random.RandomState(0))
    y = np.r_[0, 1, weight[2:] > 1]
    targets = task.subsample(y, weight)
    assert len(targets.rows) <= 202
    assert targets.weight.sum() == pytest.approx(weight.sum())
    assert_allclose(np.bincount(targets.y, targets.weight), np.bincount(y, weight), rtol=0.2)


@pytest.mark.parametrize("cls", BOOSTERS)
@pytest.mark.parametrize(
    "base", [KNeighborsClassifier(1), make_pipeline(OrdinalEncoder(), DecisionTreeClassifier())]
)
def test_any_classifier_serves(cls, base):
    X, y, truth = clusters("abc")
    frame = pd.DataFrame({"u": X[:, 0] // 10, "v": X[:, 0] // 10})
    frame = frame if isinstance(base, KNeighborsClassifier) else frame.map(lambda v: f"level {v}")
    assert_array_equal(
        cls(base, n_estimators=5, random_state=0).fit(frame, y).predict(frame), truth
    )


def moons():
    return make_moons(500, noise=0.08, random_state=0)


TREE = DecisionTreeClassifier(max_depth=4)


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (ce.MultiSemiAdaBoostClassifier(TREE), moons),
        (ce.SemiBoostClassifier(TREE), moons),
        (ce.MCSSBClassifier(TREE), moons),
        (ce.RegBoostClassifier(TREE, unlabeled_weight=1), moons),
        (ce.AssembleClassifier(TREE), moons),
        (ce.MarginBoostClassifier(), moons),
        (ce.SERBoostClassifier(STUMP), two_views),
        (ce.CoBoostClassifier(STUMP), two_views),
        (ce.AgreementBoostClassifier(STUMP), two_views),
    ],
)
def test_a_gain_where_the_assumption_holds(model, table):
    [result] = compare([model], *table(), fractions=[0.04], seeds=range(8)).itertuples()
    assert result.error < result.baseline_error


def test_bounded_agreement_draws_a_dissenting_view_to_the_mean():
    objective = objective_of(ce.AgreementBoostClassifier(), 2)[0]
    objective.add(0, np.r_[objective.task.y, np.ones(36, int)], 3.0)
    objective.add(1, np.r_[objective.task.y, np.zeros(36, int)], 1.0)
    targets = objective.targets(1)
    assert_array_equal(targets.y[24:], 1)
    # The mean margin is 1, and the view's own is -1.
    wanted = 0.5 * 2 * np.tanh(1) ** 3 * (np.exp(-3) + np.exp(-1)) / 2
    assert targets.weight[24:].sum() == pytest.approx(wanted)
