import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, clusters, quick_auto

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
    assert "No accuracy can be estimated" in quick_auto().fit(X, y).to_html()


def test_many_classes_stay_small():
    X, y, _ = blobs(6000, keep=0.3, centers=300, spread=0.1)
    assert len(quick_auto().fit(X, y).to_html().encode()) < 2_000_000


MEASURE = """<iframe src="report.html" width="{width}"></iframe><script>
onload = () => {{
  const page = frames[0].document;
  const overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  document.body.textContent = `overflow=${{overflow}} scripts=${{page.scripts.length}} ` +
    `dots=${{page.querySelectorAll("circle").length}}`;
}};</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")
@pytest.mark.parametrize("width", [375, 1280])
def test_in_a_browser(hostile, tmp_path, width):
    (tmp_path / "report.html").write_text(hostile.to_html(), encoding="utf-8")
    (tmp_path / "measure.html").write_text(MEASURE.format(width=width))
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", "--allow-file-access-from-files", "--dump-dom"]
    flags += [f"--disable-{name}" for name in quiet] + [f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page = (tmp_path / "measure.html").as_uri()
    result = subprocess.run(["chromium", *flags, page], capture_output=True, text=True, timeout=120)
    assert "overflow=0 scripts=0 dots=300" in result.stdout
