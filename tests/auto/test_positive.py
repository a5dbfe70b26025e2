import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, needles, quick_auto
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import f1_score

import coensemble
from coensemble import ActiveLabeler
from coensemble._evidence import Curve, Scores, best_cutoff, estimate_unfound
from coensemble._evidence.report import accuracy_sentence, advice_sentence


def only_positives(truth, name="fraud", n=20):
    y = np.full(len(truth), None)
    y[np.flatnonzero(truth)[:n]] = name
    return y


def test_positives_alone_find_the_rest_and_claim_no_recall(tmp_path):
    X, truth = needles()
    model = quick_auto(positive="FRAUD").fit(X, y := only_positives(truth))
    assert model.classes_.tolist() == ["fraud", "not fraud"]
    assert f1_score(truth[pd.isna(y)], model.transduction_[pd.isna(y)] == "fraud") > 0.85
    found = model.summary_["positive"]
    assert found["if_typical"]["interval"][0] <= 40 <= found["if_typical"]["interval"][1] < 100
    assert found["recall"] is found["precision"] is model.summary_["accuracy"]["estimate"] is None
    assert model.summary_["rows"]["labeled"] == 20
    assert "no row has been checked at random" in accuracy_sentence(model.summary_)
    assert truth[model.suggest(20)].all()
    assert "typical" in model.to_html()
    model.save(tmp_path / "m")
    new, new_truth = needles(seed=1)
    assert_array_equal(coensemble.load(tmp_path / "m").predict(new), model.predict(new))
    assert f1_score(new_truth, model.predict(new) == "fraud") > 0.85


@pytest.mark.parametrize(("name", "other"), [(1, 0), (True, False), ("Yes", "No"), (0, 1)])
def test_the_other_rows_get_the_natural_name(name, other):
    X, truth = needles(120, 0.25)
    model = quick_auto(positive=name, candidates=QUICK[:1]).fit(X, only_positives(truth, name, 10))
    assert repr(model.transduction_[~truth].tolist()[0]) == repr(other)


def test_random_labels_give_figures_that_hold():
    X, truth = needles(900, 0.2)
    X += np.random.default_rng(0).normal(size=X.shape) * 1.7
    y = np.where(truth, "fraud", np.where(np.arange(900) % 2, "fine", "unclear")).astype(object)
    y[250:] = None
    model = quick_auto(positive="fraud").fit(X, y)
    flagged, truth, stated = (
        model.transduction_[250:] == "fraud",
        truth[250:],
        model.summary_["positive"],
    )
    hits = np.sum(flagged & truth)
    facts = {
        "precision": hits / flagged.sum(),
        "recall": hits / truth.sum(),
        "missed": truth.sum() - hits,
    }
    for name, fact in facts.items():
        assert stated[name]["interval"][0] <= fact <= stated[name]["interval"][1]
    assert np.ptp(stated["recall"]["interval"]) < 0.3
    assert set(model.transduction_) == {"fraud", "fine", "unclear"}


def test_mistakes_are_named():
    X, truth = needles(60)
    y = only_positives(truth, n=3)
    for params, message in [
        ({}, "Only one class.*--positive fraud"),
        ({"positive": "spam"}, "No row is labeled 'spam'.*are fraud"),
        ({"positive": "fraud", "metric": "roc_auc"}, "sets the aim"),
        ({"positive": "fraud", "use_unlabeled": False}, "needs the unlabeled rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            quick_auto(**params).fit(X, y)


@pytest.mark.parametrize("labels", ["known", "typical"])
def test_the_curve_recovers_a_known_one(labels):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 3, 20_000)
    truth, nothing = rng.random(20_000) < expit(1.5 * scores - 4), np.zeros(0)
    seen = Scores(scores[:3000], truth[:3000], nothing, scores)
    if labels == "typical":
        seen = Scores(nothing, truth[:0], scores[truth][:2000], scores)
    curve = Curve(seen, bend=False)
    assert_allclose(curve.line(), [1.5, -4], rtol=0.15)
    assert curve.figure(curve.counts(scores))["estimate"] == pytest.approx(truth.sum(), rel=0.12)


def test_the_cutoff_is_half_the_best_f1():
    # Naming the first two gives 2 * 1.6 / (2 + 1.8).
    assert best_cutoff(np.array([0.9, 0.7, 0.1, 0.1])) == pytest.approx(1.6 / 3.8)


def test_unfound_rows_follow_from_how_the_finds_thin_out():
    rng, ranks, held = np.random.default_rng(0), np.arange(1, 5001), []
    for power in rng.lognormal(0.18, 0.5, 40):
        finds = rng.random(5000) < (30 / ranks) ** power
        low, high = estimate_unfound(finds[:300], 4700, finds[:300].sum())["unfound"]["interval"]
        held.append(low <= finds[300:].sum() <= high)
    assert np.mean(held) >= 0.85
    assert estimate_unfound(ranks[:400] <= 50, 4600, 50)["found"]["interval"][0] > 0.9
    assert estimate_unfound(ranks[:400] % 8 == 0, 4600, 50)["found"]["estimate"] < 0.3


def test_the_loop_finds_a_rare_class_beyond_its_pool_and_says_when_to_stop():
    X, truth = needles(2000, 0.015)
    labeler = ActiveLabeler(
        X, only_positives(truth, n=1), positive="fraud", recall=0.8, pool_size=700, n_jobs=1
    )
    advice, n_found = [], 1
    while "stop" not in advice and len(advice) < 15:
        rows = labeler.ask(20)
        labeler.tell(rows, np.where(truth[rows], "fraud", "fine"))
        n_found += truth[rows].sum()
        advice.append(labeler.summary_["progress"]["advice"])
    assert advice[-1] == "stop"
    assert n_found >= 27
    assert "probably reached your target of 80%" in advice_sentence(labeler.summary_)
