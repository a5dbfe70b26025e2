import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, QUICK_NUMBERS, QUICK_TAGS, quick_auto, tagged
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import coensemble
from coensemble import (
    ActiveLabeler,
    AutoCoEnsembleMultiOutput,
    AutoCoEnsembleRegressor,
    AutoCoEnsembleTagger,
)
from coensemble._engines.learners import Labeled, keywords
from coensemble._evidence import HeldOutTags
from coensemble._tables.features import TableEncoder
from coensemble._tables.labels import join_tags, read_labels, read_tags, split_tags

TAGGER = AutoCoEnsembleTagger(candidates=QUICK_TAGS, n_jobs=1)


def test_sets_are_filled_saved_and_reported(tmp_path):
    X, truth = tagged()
    model = clone(TAGGER).fit(X, [*truth[:80], *[None] * 160])
    assert model.transduction_[:80].tolist() == truth[:80]
    assert np.mean(model.transduction_[80:] == np.array(truth[80:])) > 0.95
    assert set() in model.transduction_[80:].tolist()
    assert model.summary_["f1"]["interval"][0] <= model.score(X[80:], truth[80:])
    assert model.predict_proba(X).shape == (240, 3) == (240, len(model.thresholds_))
    assert "Results by tag" in model.to_html()
    model.save(tmp_path / "m")
    assert coensemble.load(tmp_path / "m").predict(X).tolist() == model.predict(X).tolist()


def test_a_matrix_may_have_gaps_in_single_cells():
    X, sets = tagged()
    truth = MultiLabelBinarizer().fit_transform(sets)
    y = truth.astype(float)
    y[120:], y[:30, 0], y[30:40, 1] = np.nan, np.nan, -1
    model = clone(TAGGER).set_params(extra_candidates=[RandomForestClassifier(5)]).fit(X, y)
    assert not model.fallbacks_
    assert np.mean(model.transduction_[:30, 0] == truth[:30, 0]) > 0.9
    assert_array_equal(model.transduction_[40:120], truth[40:120])
    assert model.score(X, truth) == pytest.approx(
        f1_score(truth, model.predict(X), average="micro")
    )


def test_spacing_order_and_case_do_not_matter():
    labels = read_tags(["a; Bee", " bee ;a;", "bee", "None", "", None, {"a"}, []])
    assert labels.classes.tolist() == ["a", "bee"]
    assert labels.rows.tolist() == [0, 1, 2, 3, 6, 7]
    assert labels.codes.tolist() == [[1, 1], [1, 1], [0, 1], [0, 0], [1, 0], [0, 0]]


@given(
    st.frozensets(st.text("abc é-", min_size=1).map(lambda t: " ".join(t.split())).filter(bool)),
    st.sampled_from(";|,"),
)
def test_tags_survive_a_cell(tags, separator):
    assert split_tags(join_tags(tags, separator), separator) == tags


def test_mistakes_are_named():
    for y, message in [
        ([{f"tag{i}"} for i in range(1001)], "too many tags"),
        (["none; a", "a"], "also says that none apply"),
        (np.array([[0, 2], [1, 0]]), "holds 0, 1"),
        ([None, set(), set()], "one of them with a tag"),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(TAGGER).fit(np.zeros((len(y), 1)), y)
    with pytest.raises(ValueError, match="Use AutoCoEnsembleTagger"):
        quick_auto().fit([[0], [1]], [{"a"}, {"b"}])


def test_classes_that_look_like_tags_are_pointed_out():
    assert '--tags ";"' in read_labels(["billing; urgent", "billing", "login"]).notes[0]
    assert not read_labels(["Health, Safety", "Parks, Trees", "Police"]).notes


def test_f1_is_scikit_learns():
    truth, predicted = np.random.default_rng(0).random((2, 30, 4)) < 0.3
    held = HeldOutTags(truth.astype(float), predicted, predicted, np.arange(30))
    assert held.f1[0] == pytest.approx(f1_score(truth, predicted, average="micro"))


def test_a_keyword_is_found_among_noise():
    words = np.random.default_rng(0).random((200, 300)) < 0.1
    X, rows = sparse.csr_array(words * 0.3), np.zeros(100, dtype=int)
    model = keywords(Labeled(X[:100], rows, rows + 1.0, 1, 0, None, words[:100, [7, 9]] * 1.0))
    assert_allclose(model(X[100:]), words[100:, [7, 9]], atol=0.25)


def test_the_loop_takes_sets():
    X, truth = tagged()
    labeler = ActiveLabeler(X, task="tags", candidates=QUICK_TAGS, n_jobs=1)
    for _ in range(3):
        rows = labeler.ask(15)
        labeler.tell(rows, [truth[row] for row in rows])
    assert np.mean(labeler.guess(range(240)).guess == np.array(truth)) > 0.9
    assert np.mean(labeler.finish().transduction_ == np.array(truth)) > 0.9
    assert all("b" not in each.label for each in labeler.answers.renamed("b", "a").labeled.values())


def several():
    estimators = {
        "kind": quick_auto(candidates=QUICK[:2]),
        "size": AutoCoEnsembleRegressor(candidates=QUICK_NUMBERS[:1], n_jobs=1),
        "tags": TAGGER,
    }
    X, tags = tagged()
    truth = pd.DataFrame({"kind": np.where(X.x > 0, "high", "low"), "size": 2 * X.y, "tags": tags})
    is_given = np.random.default_rng(0).random((240, 3)) < 0.3
    return AutoCoEnsembleMultiOutput(estimators), X, truth.where(is_given), truth


def test_several_targets_are_encoded_once_and_saved_together(tmp_path, monkeypatch):
    model, X, y, truth = several()
    sizes, encode = [], TableEncoder.__call__
    monkeypatch.setattr(
        TableEncoder, "__call__", lambda self, X, **k: sizes.append(len(X)) or encode(self, X, **k)
    )
    filled = model.fit(X, y).transduction_
    predicted = model.predict(X)
    assert sizes == [240, 240]
    assert (filled[["kind", "tags"]] == truth[["kind", "tags"]]).mean().min() > 0.95
    assert_allclose(filled["size"], truth["size"], atol=0.5)
    model.save(tmp_path / "m")
    assert coensemble.load(tmp_path / "m").predict(X).equals(predicted)
    assert model.to_html().count("<main>") == 3
    assert len(set(model.suggest(6))) == 6


def test_no_target_tells_about_another():
    model, X, y, _ = several()
    noise = np.random.default_rng(1).choice(["p", "q"], 240)
    y = pd.DataFrame({"kind": pd.Series(noise).where(y.kind.notna()), "size": (noise == "p") + 0.5})
    model.estimators.pop("tags")
    assert (
        model.fit(X, y).summary_["targets"]["kind"]["accuracy"]["verdict"]
        == "no_better_than_guessing"
    )
    with pytest.raises(ValueError, match="size is in both X and y"):
        model.fit(X.assign(size=1), y)
