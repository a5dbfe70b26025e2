import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from helpers import QUICK_NUMBERS, command, gain
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

import coensemble as ce
from coensemble._engines import learners
from coensemble._evidence.report import accuracy_sentence
from coensemble._tables.columns import Conventions
from coensemble._tables.labels import read_amounts, why_numeric
from coensemble.model_selection import hide_labels
from coensemble.wrapper._co_regression import _KNNRegressor


def quick(**params):
    return ce.AutoCoEnsembleRegressor(**{"candidates": QUICK_NUMBERS, "n_jobs": 1} | params)


@pytest.fixture(scope="module")
def friedman():
    X, truth = make_friedman1(1500, noise=1, random_state=0)
    y = hide_labels(truth, random_state=0)
    return ce.AutoCoEnsembleRegressor().fit(X, y), X, pd.isna(y), truth


def test_the_default_beats_a_forest_and_says_how_well_it_did(friedman):
    model, X, hidden, truth = friedman
    forest = RandomForestRegressor(random_state=0).fit(X[~hidden], truth[~hidden])
    ours, theirs = (np.std((p - truth)[hidden]) for p in (model.transduction_, forest.predict(X)))
    assert ours < 0.8 * theirs
    low, high = model.summary_["error"]["interval"]
    assert low < ours < high
    low, high = model.transduction_intervals_[hidden].T
    assert 0.84 < np.mean((low < truth[hidden]) & (truth[hidden] < high)) < 0.96
    assert not [trial for trial in model.summary_["trials"] if trial["status"] == "failed"]


def test_the_model_file_and_the_report(friedman, tmp_path):
    model, X, hidden, _ = friedman
    model.save(tmp_path / "m")
    loaded = ce.load(tmp_path / "m")
    assert_array_equal(loaded.predict_interval(X, 0.5), model.predict_interval(X, 0.5))
    assert "Predicted against given" in model.to_html()
    assert "typical error" in model._repr_html_()
    assert hidden[model.suggest(5)].all()
    json.dumps(model.summary_, allow_nan=False)


def test_the_unit_of_the_target_does_not_matter():
    X, truth = make_friedman1(200, random_state=0)
    y = np.where(np.arange(200) < 60, truth, np.nan)
    plain, scaled = (quick().fit(X, each).transduction_ for each in (y, 1e6 * y - 3))
    assert_allclose(scaled, 1e6 * plain - 3, rtol=1e-5)


def test_intervals_widen_with_the_noise_and_far_from_the_labels():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(600, 1))
    model = quick().fit(X, 10 * X[:, 0] + rng.normal(0, X[:, 0]))
    narrow, wide, far = np.diff(model.predict_interval([[0.1], [0.9], [1e6]])).ravel()
    assert 2 * narrow < wide < far / 10


def test_noise_a_typo_and_a_constant():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    assert "no better than guessing" in accuracy_sentence(quick().fit(X, rng.random(200)).summary_)
    y = X[:, 0] + rng.normal(0, 0.1, 200)
    y[7] += 5
    assert quick().fit(X, y).summary_["warnings"]["suspect_labels"][0]["row"] == 7
    assert_allclose(quick().fit(X, [3.0] * 50 + [None] * 150).transduction_, 3)


def test_own_candidates():
    X, y = make_friedman1(100, random_state=0)
    own = [KNeighborsRegressor(), ce.HarmonicRegressor()]
    model = quick(candidates=own).fit(X, hide_labels(y, 0.5, random_state=0))
    assert [trial["status"] for trial in model.summary_["trials"]] == ["finished"] * 2
    with pytest.raises(ValueError, match="cannot predict numbers"):
        quick(candidates=[ce.Candidate("logistic")]).fit(X, y)


def test_forms_agree_with_the_models_they_come_from():
    X, y = make_friedman1(80, random_state=0)
    data = learners.Labeled(X, np.zeros(80, int), np.ones(80), 2, 0, None, y[:, None])
    theirs = ExtraTreesRegressor(5, max_features=3, random_state=0).fit(X, y, np.ones(80))
    assert_allclose(learners.forest(data, trees=5)(X + 0.1)[:, 0], theirs.predict(X + 0.1), 1e-5)
    ours = learners.support_vectors(data)
    assert_allclose(ours(X)[:, 0], SVR(C=10, gamma=ours.gamma).fit(X, y).predict(X), atol=0.05)


def test_coreg_gains_are_those_of_a_refitted_regressor():
    rng = np.random.default_rng(0)
    X, y, pool = rng.normal(size=(15, 2)), rng.normal(size=15), rng.normal(size=(8, 2))
    guesses, gains = _KNNRegressor(X, y, np.ones(15), 3, 5).predict_with_gain(pool, np.ones(8))
    before = KNeighborsRegressor(3, p=5).fit(X, y)
    assert_allclose(guesses, before.predict(pool))
    for x, guess, found in zip(pool, guesses, gains, strict=True):
        near = before.kneighbors([x])[1][0]
        after = KNeighborsRegressor(3, p=5).fit(np.r_[X, [x]], np.r_[y, guess])
        errors = [((y[near] - model.predict(X[near])) ** 2).sum() for model in (before, after)]
        assert_allclose(found, errors[0] - errors[1], atol=1e-12)


def test_coreg_adds_useful_rows_two_at_a_time():
    model, scores = ce.CoTrainingRegressor(random_state=0), []
    for seed in range(5):
        X = np.random.default_rng(seed).uniform(-2, 2, (1000, 2))
        truth = np.sinc(np.hypot(*X.T) / 2)
        scores.append(gain(model, X, np.where(np.arange(1000) < 100, truth, np.nan), truth))
    without, with_them = np.mean(scores, axis=0)
    assert with_them > without
    assert all(len(each["rows"]) <= 2 and min(each["gains"]) > 0 for each in model.rounds_)


BELL = np.random.default_rng(0).binomial(60, 0.3, 400)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (BELL, True),
        (BELL / 4, True),
        ([f"{n},5 €" for n in BELL], True),
        ([250_000, 310_000, 199_000, 420_500, 99_000], True),
        (np.random.default_rng(0).integers(26, size=400), False),
        (np.random.default_rng(0).integers(100, size=160), False),
        ([1, 1.5, 2, 2.5] * 20, False),
        ([f"{n:03}" for n in BELL], False),
        (list(range(1000, 9000, 250)) * 9, False),
        (["yes", "no"] * 20, False),
    ],
)
def test_what_is_taken_for_numbers(labels, expected):
    cells = pd.Series([*map(str, labels), "", "NA"], name="y")
    assert (why_numeric(cells, [], Conventions()) is not None) == expected


def test_numbers_as_people_type_them():
    cells = pd.Series(["1.234,5", "-1", " ", "n/a", "(2,5)", "999"], name="y")
    found = read_amounts(cells, ["999"], Conventions())
    assert_array_equal(found, [1234.5, -1, np.nan, np.nan, -2.5, np.nan])


def test_the_command_fills_numbers_in_the_files_own_style(tmp_path):
    rows = [
        f"{n};{'' if n % 3 else f'{2 * n},50'}" for n in np.random.default_rng(0).permutation(90)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["size;price", *rows, ""]))
    options = "label t.csv -t price --save m --report r.html --json s.json --trials 0"
    result = command(*options.split(), cwd=tmp_path)
    assert "read as numbers, because it has fractions" in result.stdout, result.stderr
    lines = (tmp_path / "t.labeled.csv").read_text().splitlines()
    assert lines[0] == "size;price;price_source;price_low;price_high;price_guess"
    assert all(new.startswith(old) for old, new in zip(rows, lines[1:], strict=True))
    table = pd.read_csv(tmp_path / "t.labeled.csv", sep=";", decimal=",")
    assert_allclose(table.price, 2 * table["size"] + 0.5, atol=8)
    assert table.eval("price_low <= price <= price_high").all()

    new = pd.DataFrame({"size": [10, 20], "price": pd.array([None, 7], "Int64")})
    new.to_parquet(tmp_path / "new.parquet")
    command("predict", "m", "new.parquet", "--interval", "0.5", cwd=tmp_path, check=True)
    first, second = pq.read_table(tmp_path / "new.labeled.parquet")["price"].to_pylist()
    assert (first in (20, 21), second) == (True, 7)


def test_a_log_scale_suits_factors_that_multiply():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    truth = np.exp(X @ [0.6, 0.5, 0.4] + rng.normal(0, 0.3, 2000))
    y = np.where(np.arange(2000) < 300, truth, np.nan)
    plain, logs = (
        quick(candidates=[ce.Candidate("ridge", log=log)]).fit(X, y) for log in (False, True)
    )
    assert 1 - logs.score(X, truth) < 0.6 * (1 - plain.score(X, truth))
    assert logs.predict(X).mean() == pytest.approx(truth.mean(), rel=0.05)


def test_intervals_follow_the_size_and_the_range_of_a_skewed_target():
    tenths, n_held = [], 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1300, 2))
        truth = np.exp(X @ [0.8, 0.5] + rng.normal(0, 0.6, 1300))
        y = np.where(np.arange(1300) < 300, truth, np.nan)
        model = quick(candidates=[ce.Candidate("ridge", log=True)]).fit(X, y)
        predicted, truth = model.transduction_[300:], truth[300:]
        low, high = model.transduction_intervals_[300:].T
        assert low.min() >= 0
        held = ((low <= truth) & (truth <= high))[np.argsort(predicted)]
        tenths.append(held.reshape(10, -1).mean(axis=1))
        least, most = model.summary_["error"]["interval"]
        n_held += least < np.sqrt(np.mean((predicted - truth) ** 2)) < most
    assert np.mean(tenths, axis=0).min() > 0.83
    assert n_held >= 8


def test_ratings_stay_on_their_scale():
    X = np.random.default_rng(0).normal(size=(300, 1))
    model = quick().fit(X, np.clip(3 + 2 * X[:, 0], 1, 5))
    assert model.predict_interval([[-2.5], [2.5]])[[0, 1], [0, 1]].tolist() == [1, 5]
