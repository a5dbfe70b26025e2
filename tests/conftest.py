import gc
import os
import shutil

import pytest
from helpers import mixed_table
from hypothesis import settings
from threadpoolctl import threadpool_limits

from coensemble import AutoCoEnsembleClassifier
from coensemble.model_selection import hide_labels

# The hub's client cannot open a connection with a timeout of more than 24 days.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 10**6:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(10**6)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # The collector would scan the libraries and thousands of collected tests again and again.
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """The tests run in parallel already, and spinning threads would starve each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def fitted():
    """A default search on a table with every kind of column: the model, the table, the truth."""
    X, truth = mixed_table()
    y = hide_labels(truth, 0.3, random_state=0)
    return AutoCoEnsembleClassifier().fit(X, y), X, truth


def find_browser():
    names = ["chromium", "chromium-browser", "google-chrome", "chrome", "msedge"]
    return os.environ.get("COENSEMBLE_BROWSER") or next(
        filter(None, map(shutil.which, names)), None
    )


@pytest.fixture(scope="module")
def browser():
    if find_browser() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


def pytest_terminal_summary(terminalreporter):
    if find_browser() is None:
        terminalreporter.write_line(
            "The browser tests of the review page and the report were left out. Install Chromium, "
            "or name it or Chrome in COENSEMBLE_BROWSER."
        )
