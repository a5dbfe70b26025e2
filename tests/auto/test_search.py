import multiprocessing
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import QUICK, Misbehaving, blobs, clusters, mixed_table, quick_auto
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from coensemble import (
    AutoCoEnsembleClassifier,
    Candidate,
    CoEnsembleClassifier,
    LabelSpreadingClassifier,
    load,
)
from coensemble._utils.neighbors import nearest
from coensemble.auto._candidates import DISTANCES, LEARNERS, portfolio_for
from coensemble.auto._prepare import TableOptions, encode_training_set, prepare
from coensemble.auto._resources import Resources
from coensemble.auto._search import make_plan
from coensemble.auto._search._co_ensembling import pseudo_labels
from coensemble.auto._search._fitting import Fitter
from coensemble.auto._search._selection import Selection, blend, greedy, select
from coensemble.auto._search._trial import Trial, evaluate
from coensemble.auto._targets import Classes
from coensemble.auto._workspace import SCALINGS
from coensemble.model_selection import hide_labels


def make_problem(X, y):
    data = quick_auto()._read(X, y, None)[0]
    target = Classes.of(data.y, data.weight(data.labeled), data.classes)
    table = encode_training_set(data, TableOptions(), 0, Resources())
    return prepare(table, data, target, np.full(len(target), "found"), TableOptions(), 0).problem


def with_other_labels_in_fold_0(problem):
    """The same problem, on the same workspace, but for the labels that fold 0 holds out."""
    y = problem.target.y.copy()
    y[problem.folds.splits[0][1]] += 1
    return replace(problem, target=replace(problem.target, y=y % 3, strata=y % 3))


def test_a_default_fit_on_a_mixed_table(fitted):
    model, _, truth = fitted
    summary = model.summary_
    assert np.mean(model.transduction_ == truth) > 0.97
    assert len(summary["members"]) >= 3
    assert sum(member["weight"] for member in summary["members"]) == pytest.approx(1)
    assert summary["fallbacks"] == []
    assert any("taught" in trial["name"] for trial in summary["trials"])


def test_the_default_search_is_the_same_for_any_jobs_units_and_offsets():
    X, y, _ = blobs(120, keep=0.3, spread=5)
    one = AutoCoEnsembleClassifier(n_jobs=1).fit(X, y)
    two = AutoCoEnsembleClassifier(n_jobs=2).fit(X * [1e-6, 3, 1e9, 0.1] + [0, 273.15, -5e9, 7], y)
    assert_array_equal(one.label_distributions_, two.label_distributions_)


def test_a_hopeless_candidate_is_dropped_after_its_first_folds():
    X, truth = make_moons(400, noise=0.05, random_state=0)
    problem = make_problem(X, truth)
    best = evaluate(problem, Candidate("kernel_ridge", width=0.3), None, None)
    bar = problem.held_out.losses(best.outputs)
    assert evaluate(problem, Candidate("logistic"), bar, None).status == "dropped"
    assert evaluate(problem, Candidate("neighbors"), bar, None).status == "finished"


def test_a_row_is_predicted_the_same_in_any_batch(fitted):
    model, X, _ = fitted
    alone = np.vstack([model.predict_proba(X.iloc[[i]]) for i in range(0, 150, 10)])
    assert_allclose(alone, model.predict_proba(X)[::10], atol=1e-6)


def test_frames_are_matched_by_name_and_never_changed(fitted):
    model, X, _ = fitted
    expected, before = model.predict_proba(X), X.copy()
    shuffled = X.iloc[:, ::-1].rename(columns=str.upper).assign(extra=1).drop(columns="ID")
    assert_array_equal(model.predict_proba(shuffled), expected)
    assert_array_equal(model.predict_proba(pl.from_pandas(X)), expected)
    pd.testing.assert_frame_equal(X, before)
    with pytest.raises(ValueError, match="lacks: note, size"):
        model.predict(X.drop(columns=["size", "note"]))


def test_unseen_and_missing_cells_get_a_prediction(fitted):
    model, X, _ = fitted
    odd = X.head(2).assign(
        colour=["violet", None], size=[np.inf, np.nan], seen=pd.NaT, note=["", "ζ"]
    )
    assert_allclose(model.predict_proba(odd).sum(axis=1), 1)


def test_unlabeled_rows_help_where_they_should():
    X, truth = make_moons(600, noise=0.06, random_state=0)
    y = hide_labels(truth, per_class=4, random_state=3)
    errors = [
        np.mean(AutoCoEnsembleClassifier(use_unlabeled=use).fit(X, y).transduction_ != truth)
        for use in (True, False)
    ]
    assert errors[0] < errors[1] / 2


def test_the_supervised_search_sees_no_unlabeled_row_and_has_the_same_budget():
    X, y, _ = blobs(150, keep=0.3, spread=5)
    given = pd.notna(y)
    model = AutoCoEnsembleClassifier(use_unlabeled=False).fit(X, y)
    alone = AutoCoEnsembleClassifier().fit(X[given], y[given])
    assert_array_equal(model.predict_proba(X), alone.predict_proba(X))
    assert len(model.summary_["trials"]) == len(
        AutoCoEnsembleClassifier().fit(X, y).summary_["trials"]
    )
    assert model.summary_["gain"]["verdict"] == "unused"


SPACE = [
    *(Candidate(name) for name in LEARNERS if name not in ("neural", "keywords")),
    Candidate("ridge", "kernel", smooth=0.7),
    Candidate("harmonic", "none", smooth=0.5),
    Candidate("neural", n_steps=40),
    *(Candidate("kernel_ridge", scaling, reduce=3, whiten=0.5) for scaling in SCALINGS),
    *(Candidate("harmonic", distance=name) for name in DISTANCES),
]


@pytest.mark.parametrize("candidate", SPACE, ids=repr)
def test_every_part_of_the_space_works_and_ignores_held_out_labels(candidate):
    problem = make_problem(*blobs(120, keep=0.4, spread=1)[:2])
    assert evaluate(problem, candidate, None, None).loss < 0.3
    test = problem.folds.splits[0][1]
    fitters = [Fitter(each, candidate) for each in (problem, with_other_labels_in_fold_0(problem))]
    assert_array_equal(*(fitter.score(fitter.fit_fold(0, None), test) for fitter in fitters))
    assert (
        fitters[0].score(fitters[0].fit_fold(1, None), test)
        != fitters[1].score(fitters[1].fit_fold(1, None), test)
    ).any()


def echo_of_held_out_labels():
    """The share of held-out labels that come back as the pseudo-label of a copy of their row.

    The labels are noise, so without a leak that is a half. The teachers are several and are
    weighted, as in a search, and some of them would repeat any label that they saw.
    """
    rng, echoes = np.random.default_rng(0), []
    teachers = [Candidate("neighbors", k=k) for k in (1, 3, 9)] + [
        Candidate("logistic"),
        Candidate("kernel_ridge", width=0.2),
    ]
    for _ in range(4):
        X, y = rng.normal(size=(150, 4)), rng.integers(2, size=150)
        problem = make_problem(np.r_[X, X], np.r_[y, [None] * 150])
        trials = [evaluate(problem, each, None, None) for each in teachers]
        rows = problem.workspace.features.join("dense")
        copy_of = nearest(rows[:150], rows[150:], 1)[0][:, 0]
        for (_, test), pseudo in zip(
            problem.folds.splits, pseudo_labels(problem, trials, np.inf, 1), strict=False
        ):
            echoes += list(pseudo.y[copy_of[test]] == problem.target.y[test])
    return np.mean(echoes)


def test_pseudo_labels_do_not_echo_their_folds_held_out_labels():
    assert echo_of_held_out_labels() < 0.56


def test_that_test_sees_a_planted_leak(monkeypatch):
    predict = Trial.predict
    # Only one of the five teachers uses its fit on all labels.
    monkeypatch.setattr(
        Trial,
        "predict",
        lambda trial, workspace, fit, rows: predict(
            trial, workspace, -1 if trial.candidate.settings.get("k") == 9 else fit, rows
        ),
    )
    assert echo_of_held_out_labels() > 0.56


def test_a_folds_weights_are_chosen_without_its_own_rows():
    problem = make_problem(*blobs(200, keep=0.5, spread=6)[:2])
    trials = [evaluate(problem, each, None, None) for each in QUICK[:4]]
    # One candidate is given the answers of fold 0, which any weights that saw them would favour.
    knowing = np.where(
        problem.folds.fold_of_scored[:, None] == 0, problem.held_out.truth, trials[2].outputs
    )
    fair, tempted = (
        select(each, problem.held_out, problem.folds).weights
        for each in (trials, [*trials[:2], replace(trials[2], outputs=knowing), trials[3]])
    )
    assert_array_equal(fair[0], tempted[0])
    assert (tempted[1:, 2] > fair[1:, 2]).all()


def test_a_student_does_not_echo_a_rows_own_pseudo_label():
    problem = make_problem(*blobs(200, spread=6)[:2])
    fitter, own = Fitter(problem, Candidate("neighbors", k=1, taught="model")), problem.parts == 1
    before, after = (
        fitter.fit_final(problem.target.pseudo_labels(np.eye(3)[y])).scores[problem.unlabeled]
        for y in (0 * own, 1 * own)
    )
    assert_array_equal(after[own], before[own])
    assert (after[~own] != before[~own]).any()


def test_greedy_selection_by_hand():
    # The first two err in opposite ways and cancel; the third is merely worse than either.
    products = np.array([[0.2, -0.2, 0.1], [-0.2, 0.2, 0.1], [0.1, 0.1, 0.9]])
    weights = greedy(products, 10**9, np.ones(3, dtype=bool))
    assert_allclose(weights, np.array([16, 16, 1]) / 33)
    assert greedy(products, 10**9, np.array([False, True, False])).tolist() == [0, 1, 0]


def test_a_tuned_trial_needs_a_lead_that_shrinks_as_labels_grow():
    # All four make the same errors, of which the last has 2% less.
    sizes, tuned = np.sqrt([0.3, 0.3, 0.3, 0.294]), np.arange(4) == 3
    products, allowed = np.outer(sizes, sizes), np.ones(4, dtype=bool)
    assert greedy(products, 300, allowed)[3] >= 0.25
    assert greedy(products, 300, allowed, tuned=tuned)[3] < 0.25
    assert greedy(products, 10**6, allowed, tuned=tuned)[3] > 0.9


def test_the_blend_follows_the_held_out_rows():
    problem = make_problem(*blobs()[:2])
    truth = problem.held_out.truth
    noise = np.random.default_rng(0).dirichlet(np.ones(3), len(truth))
    good, bad = Selection(np.array([[1, 0]]), truth), Selection(np.array([[0, 1]]), noise)
    assert (
        blend(good, bad, problem.held_out).weights.tolist()
        == blend(bad, good, problem.held_out).weights.tolist()
        == [[1, 0]]
    )


@pytest.mark.parametrize(
    ("how", "reason"), [("raise", "no luck"), ("crash", "crashed"), ("sleep", "time")]
)
def test_a_bad_candidate_is_listed_and_skipped(how, reason):
    X, y, truth = clusters()
    model = quick_auto(candidates=[Misbehaving(how), *QUICK], time_limit=20).fit(X, y)
    assert_array_equal(model.transduction_, truth)
    [failed] = [trial for trial in model.summary_["trials"] if trial["status"] == "failed"]
    assert reason in failed["reason"]
    assert model.summary_["cut_short"] == (how == "sleep")


def test_when_every_candidate_fails():
    with pytest.raises(RuntimeError, match=r"no luck.*crashed"):
        quick_auto(candidates=[Misbehaving(), Misbehaving("crash")]).fit(*clusters()[:2])


def test_no_time_at_all_still_gives_a_model_and_says_so():
    X, y, truth = clusters()
    model = AutoCoEnsembleClassifier(time_limit=1e-6).fit(X, y)
    assert_array_equal(model.transduction_, truth)
    assert "cut the search short" in model.summary_["fallbacks"][0]


def test_own_candidates_and_a_longer_search():
    X, y, _ = blobs(90, keep=0.3)
    extra = [SVC(), LabelSpreadingClassifier(), Candidate("logistic", "ranks", cost=7.0)]
    model = AutoCoEnsembleClassifier(extra_candidates=extra, n_trials=21).fit(X, y)
    status = {trial["name"]: trial["status"] for trial in model.summary_["trials"]}
    for name in (
        "SVC(), 'standard'",
        "LabelSpreadingClassifier(), 'standard'",
        "'logistic', 'ranks', cost=7",
    ):
        assert status[f"Candidate({name})"] == "finished"
    portfolio = portfolio_for("classes", {"numeric"})
    n_built_in = len([*portfolio.first, *portfolio.second, *portfolio.students])
    assert len(model.summary_["trials"]) == n_built_in + 3 + 21
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_candidates_are_checked_when_declared():
    with pytest.raises(ValueError, match="learner must be one of"):
        Candidate("oracle")
    with pytest.raises(TypeError, match="depth"):
        Candidate("logistic", depth=3)


def test_balanced_metrics_find_the_rare_class():
    rng = np.random.default_rng(0)
    truth = (rng.random(3000) < 0.06).astype(int)
    X, y = rng.normal(size=(3000, 2)) + truth[:, None], hide_labels(truth, 0.2, random_state=0)
    scores = {}
    for metric in ("accuracy", "balanced_accuracy", "f1_macro", "log_loss", "roc_auc"):
        model = quick_auto(metric=metric).fit(X, y)
        scores[metric] = balanced_accuracy_score(truth, model.predict(X))
        assert 0 < model.summary_["metric"]["score"] < 1
    assert scores["balanced_accuracy"] > scores["accuracy"] + 0.05
    assert scores["f1_macro"] > scores["accuracy"]


def test_groups_expose_memorising():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(20), 15)
    X = pd.DataFrame(
        rng.normal(size=(20, 3))[group] + rng.normal(0, 0.01, (300, 3)), columns=[*"xyz"]
    )
    y = hide_labels(rng.permutation(20)[group] % 2, 0.4, random_state=0)
    assert quick_auto().fit(X, y).summary_["accuracy"]["estimate"] > 0.95
    named = quick_auto(group_column="Patient").fit(X.assign(patient=group), y).summary_["accuracy"]
    assert named == quick_auto().fit(X, y, groups=group).summary_["accuracy"]
    assert named["interval"][0] < 0.5 < named["interval"][1]


def test_a_time_column_exposes_drift():
    days = np.arange(600)
    X = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    y = hide_labels(days // 40 % 2, 0.5, random_state=0)
    assert quick_auto().fit(X, y).summary_["accuracy"]["estimate"] > 0.9
    assert quick_auto(time_column="day").fit(X, y).summary_["accuracy"]["estimate"] < 0.7


def test_a_wide_sparse_matrix():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 3
    X = sparse.hstack([np.eye(3)[truth], sparse.random(300, 5000, 0.001, rng=rng)], format="csr")
    model = AutoCoEnsembleClassifier(n_trials=0).fit(X, hide_labels(truth, 0.2, random_state=0))
    assert model.summary_["fallbacks"] == []
    assert model.score(X, truth) > 0.97


def test_rows_beyond_the_pool_are_filled_too():
    X, y, truth = blobs(20_000, keep=0.005, spread=1)
    model = quick_auto().fit(X, y)
    assert model.summary_["rows"]["unlabeled_learned_from"] < model.summary_["rows"]["unlabeled"]
    assert np.mean(model.transduction_ == truth) > 0.99


def test_a_reviewers_column_does_not_drive_the_model():
    X, truth = mixed_table()
    y = hide_labels(truth, 0.3, random_state=0)
    with_leak = quick_auto().fit(X.assign(reviewer=y), y)
    assert_array_equal(with_leak.label_distributions_, quick_auto().fit(X, y).label_distributions_)


def test_a_script_without_a_main_guard_that_also_uses_joblib(tmp_path):
    (tmp_path / "script.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n"
        "from coensemble import AutoCoEnsembleClassifier\n"
        "class Mine(GaussianNB): pass\n"
        "model = AutoCoEnsembleClassifier(candidates=[Mine(), Mine()], n_jobs=2)\n"
        "import joblib, numpy\n"
        "joblib.Parallel(2)(joblib.delayed(len)(numpy.ones(300_000)) for _ in 'ab')\n"
        "print(model.fit([[0], [1], [2], [8], [9], [10]], [0, 0, -1, -1, 1, 1]).transduction_)\n"
    )
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True
    )
    assert (result.stdout, result.stderr) == ("[0 0 0 1 1 1]\n", "")


def test_inside_a_process_pool():
    X, y, truth = clusters()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_array_equal(pool.apply(quick_auto().fit, (X, y)).transduction_, truth)


def test_the_thesis_recipe_is_algorithm_1_on_the_selected_members(tmp_path):
    X, y, _ = blobs(spread=5)
    known, ridges = pd.notna(y), (0.01, 1.0, 100.0)
    own = [Candidate(RidgeClassifier(alpha), "ranges") for alpha in ridges]
    model = quick_auto(candidates=own, recipe="thesis").fit(X, y)
    features = SCALINGS["ranges"](X[known])(X)
    plain = CoEnsembleClassifier([RidgeClassifier(alpha) for alpha in ridges]).fit(features, y)
    assert_array_equal(model.transduction_, plain.transduction_)
    assert plain.rounds_[0]["rows"][0] > 100
    assert model.summary_["gain"]["estimate"] is not None
    built_in = quick_auto(recipe="thesis").fit(X, y)
    built_in.save(tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(X[~known]), built_in.transduction_[~known])


def test_integer_names_are_matched_by_name_and_rows_may_be_dicts():
    X, y, _ = blobs()
    for names in ([0, 1, 2, 3], [2021, 2019, 7, 2020]):
        frame = pd.DataFrame(X, columns=names)
        model = quick_auto().fit(frame, y)
        for same in (frame.iloc[:, ::-1], frame.iloc[:, ::-1].to_dict("records"), X):
            assert_array_equal(model.predict_proba(same), model.predict_proba(frame))


def test_far_rows_do_not_flip_to_the_rarest_class():
    truth = np.repeat([0, 1, 2], [300, 300, 20])
    X = np.random.default_rng(0).normal(size=(620, 2)) + np.array([[5, 0], [-5, 0], [0, 5]])[truth]
    model = quick_auto(metric="balanced_accuracy").fit(X, hide_labels(truth, 0.4, random_state=0))
    far = np.array([[500.0, 0], [-500, 0], [0, -500]])
    assert 2 not in model.predict(far)
    assert model.predict_proba(far).max() < 0.6
    assert model.predict([[0, 5]]) == 2


def test_candidates_that_the_plan_leaves_out_are_recorded():
    X, _, truth = blobs(90)
    model = quick_auto().fit(X, truth)
    assert [each["name"] for each in model.summary_["skipped"]] == [repr(c) for c in QUICK[-2:]]
    assert "needs unlabeled rows" in model.fallbacks_[0]
    problem, portfolio = make_problem(*blobs(3000)[:2]), portfolio_for("classes", {"numeric"})
    short, long = (make_plan(problem, portfolio, [], seconds=seconds) for seconds in (2, 60))
    assert len(short) < len(long) / 2
    assert set(long.second) <= {*short.second, *short.skipped}
