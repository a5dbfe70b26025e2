import re

import numpy as np
import pandas as pd
import pytest
from helpers import CUT_OFF, blobs, clusters, quick_auto

from coensemble._evidence.report import accuracy_sentence

HOSTILE = "<script>document.title='run'</script>"


@pytest.fixture(scope="module")
def hostile():
    X, y, _ = blobs()
    y = pd.Series([None if v is None else f"{HOSTILE}{v}" for v in y], name=HOSTILE)
    return quick_auto().fit(pd.DataFrame(X, columns=[f"{HOSTILE}{j}" for j in range(4)]), y)


def test_the_page_has_every_part_and_needs_no_network(fitted):
    model = fitted[0]
    page = model.to_html()
    assert f"<h1>{accuracy_sentence(model.summary_)}</h1>" in page
    assert len(re.findall("<h2", page)) == 11
    assert not re.search("https?:|src=|href=", page)


def test_the_columns_that_matter():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 30))).add_prefix("c")
    model = quick_auto().fit(X, (X["c27"] > 0).where(X.index % 3 == 0))
    assert model._overview.importances(model.predictor_)[0]["name"] == "c27"


def test_users_text_is_escaped(hostile):
    for html in (
        hostile.to_html(),
        hostile._repr_html_(),
        hostile._repr_mimebundle_()["text/html"],
    ):
        assert "<script" not in html
        assert "&lt;script&gt;" in html


def test_an_unfitted_model_shows_as_usual():
    assert "AutoCoEnsembleClassifier" in quick_auto()._repr_html_()


def test_a_page_without_estimates():
    X, y, _ = clusters()
    y[1:-4] = None
    assert "The accuracy is unknown" in quick_auto().fit(X, y).to_html()


def test_many_classes_stay_small():
    X, y, _ = blobs(6000, keep=0.3, centers=300, spread=0.1)
    assert len(quick_auto().fit(X, y).to_html().encode()) < 2_000_000


def test_doubtful_rows_are_shown_with_their_contents_and_models_in_words():
    X, y, truth = blobs(400, spread=1)
    frame, wrong = pd.DataFrame(X).add_prefix("x"), np.flatnonzero(pd.notna(y))[3]
    y[wrong] = (truth[wrong] + 1) % 3
    visible, folded = quick_auto().fit(frame, y).to_html().split('<details class="wide internals">')
    assert re.search(f"Row {wrong}<.*?{X[wrong, 0]:.3g}.*?Given as", visible, re.S)
    assert "Kernel ridge" in folded
    assert "Candidate(" not in visible + folded


@pytest.mark.parametrize("width", [375, 1200])
def test_in_a_browser(hostile, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_content(hostile.to_html())
    assert not page.get_by_text("The models that vote").is_visible()
    page.get_by_text("How the result was made").click()
    assert (page.locator("script").count(), page.locator("circle").count()) == (0, 300)
    assert page.evaluate(CUT_OFF) == []
