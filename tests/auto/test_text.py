"""Text through the real default encoder: embeddings, class names, smoothing, and being offline."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import command, tickets
from numpy.testing import assert_allclose, assert_array_equal

from coensemble import AutoCoEnsembleClassifier, AutoCoEnsembleRegressor, Candidate, load
from coensemble._engines.learners import Labeled
from coensemble._tables.encoders._cache import cache_folder
from coensemble._tables.features import _embeddings
from coensemble.auto._prepare._class_names import as_words
from coensemble.auto._result import _distil_words, _result
from coensemble.auto._search._smoothing import share_correction

BOTH = ["sparse", "embedding"]


def first(truth, n):
    return np.where(np.arange(len(truth)) < n, truth, None)


def ridge(**options):
    candidate = Candidate("ridge", "kernel", blocks=BOTH, cost=10.0, **options)
    return AutoCoEnsembleClassifier(candidates=[candidate], n_jobs=1)


@pytest.fixture(scope="module")
def on_text():
    """Two thirds of the things are named in no labeled row."""
    X, truth = tickets()
    return AutoCoEnsembleClassifier(n_jobs=1).fit(X, first(truth, 12)), X, truth


def test_embeddings_know_words_that_no_label_has(on_text):
    model, X, truth = on_text
    words = AutoCoEnsembleClassifier(encoder="none", n_jobs=1).fit(X, first(truth, 12))
    assert np.mean(model.transduction_ == truth) > 0.9
    assert np.mean(words.transduction_ == truth) < 0.8
    assert model.summary_["encoders"] == {"text": "Xenova/all-MiniLM-L6-v2"}
    assert (words.summary_["encoders"], model.fallbacks_, words.fallbacks_) == ({}, [], [])


def test_a_saved_model_gives_a_row_the_same_result_in_any_batch(on_text, tmp_path):
    model, X, _ = on_text
    model.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    alone = np.vstack([loaded.predict_proba(X.iloc[[i]]) for i in range(0, 120, 10)])
    assert_allclose(alone, model.predict_proba(X)[::10], atol=1e-6)


def test_an_unseen_word_costs_little_confidence():
    X, truth = tickets(240)
    model = AutoCoEnsembleClassifier(encoder="none", n_jobs=1).fit(X, first(truth, 80))
    longer = X.assign(text=X.text + " xylophonically-12345678")
    assert model.predict_proba(longer).max(axis=1).mean() > 0.8


def test_names_count_where_they_are_words_and_change_nothing_elsewhere():
    X, truth = tickets()
    y = first(truth, 3)
    codes = pd.Series(y).map({"animal": "A", "fruit": "B7", "vehicle": "C"})
    assert ridge(names=True).fit(X, y).score(X, truth) > ridge().fit(X, y).score(X, truth)
    with_names, without = (ridge(names=names).fit(X, codes) for names in (True, False))
    assert_array_equal(with_names.label_distributions_, without.label_distributions_)


@pytest.mark.parametrize(
    ("name", "words"),
    [("card_arrival", "card arrival"), ("PlayMusic", "play music"), ("A", ""), ("7", ""), (7, "")],
)
def test_a_name_as_words(name, words):
    assert as_words(name) == words


def correction(counts, proba):
    y = np.repeat(np.arange(len(counts)), counts)
    return share_correction(
        np.array(proba), Labeled(y[:, None], y, np.ones(len(y)), len(counts), 0)
    )


def test_shares_are_corrected_a_little_and_not_for_chosen_counts():
    leaning = [[0.6, 0.4]] * 10
    # Chance explains 12 against 8, so even shares are wanted: the odds of 1.5 are undone.
    assert -np.diff(correction([12, 8], leaning)) == pytest.approx(-np.log(1.5), abs=0.01)
    assert correction([10, 10], leaning).tolist() == [0, 0]
    assert np.abs(correction([60, 40], [[0.01, 0.99]] * 10)).max() < 0.2


def test_numbers_from_text():
    X, kind = tickets()
    truth = pd.Series(kind).map({"fruit": 1.0, "animal": 50.0, "vehicle": 100.0})
    model = AutoCoEnsembleRegressor(n_jobs=1, n_trials=0).fit(X, truth.where(truth.index < 18))
    assert model.score(X[18:36], truth[18:36]) > 0.4


def test_of_very_many_texts_few_are_embedded(monkeypatch, tmp_path):
    X, truth = tickets(6000)
    monkeypatch.setattr(_result, "ENOUGH_TO_DISTIL", 5000)
    monkeypatch.setattr(_distil_words, "EMBEDDED_TEXTS", 300)
    model = ridge().set_params(use_unlabeled=False).fit(X, first(truth, 18))
    model.save(tmp_path / "m")
    embedded, embed = [], _embeddings.embed_texts
    monkeypatch.setattr(
        _embeddings, "embed_texts", lambda *given: embedded.extend(given[1]) or embed(*given)
    )
    assert load(tmp_path / "m").score(X, truth) > 0.9
    assert len(embedded) <= 400


def test_a_short_time_limit_shrinks_the_encoding_and_the_plan():
    rng = np.random.default_rng(0)
    words = np.array([f"w{''.join(rng.choice([*'abcdefgh'], 5))}" for _ in range(300)])
    X = pd.DataFrame({n: [" ".join(rng.choice(words, 60)) for _ in range(1500)] for n in "abcd"})
    summary = ridge().set_params(time_limit=4).fit(X, first(np.arange(1500) % 2, 60)).summary_
    assert summary["rows"]["unlabeled_learned_from"] < 1000
    assert summary["encoders"] == {}
    assert "words only" in summary["fallbacks"][0]


def test_offline_it_goes_on_with_words_and_a_model_needs_its_own_encoder(on_text, tmp_path):
    model, X, truth = on_text
    X.assign(kind=first(truth, 36)).to_csv(tmp_path / "t.csv", index=False)
    model.save(tmp_path / "m")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "COENSEMBLE_CACHE": str(tmp_path / "cache")}

    def run(*words):
        return command(*words, cwd=tmp_path, env=offline)

    assert "was read as words only" in run("label", "t.csv", "-t", "kind", "--jobs", 1).stdout
    assert (pd.read_csv(tmp_path / "t.labeled.csv").kind == truth).mean() > 0.95
    assert "--encoder FOLDER" in run("predict", "m", "t.csv", "-o", "p.csv").stderr
    assert not (tmp_path / "p.csv").exists()

    [folder] = (cache_folder() / "encoders").glob("Xenova--all-MiniLM-L6-v2@*")
    shutil.copytree(folder, tmp_path / "copy")
    assert run("predict", "m", "t.csv", "-o", "p.csv", "--encoder", "copy").returncode == 0
    assert_array_equal(pd.read_csv(tmp_path / "p.csv").label, model.predict(X))
    with open(tmp_path / "copy" / "tokenizer.json", "a") as file:
        file.write(" ")
    with pytest.raises(ValueError, match="differ from it"):
        load(tmp_path / "m", encoder=tmp_path / "copy")
