"""A saved model notices new rows that are unlike its own."""

import numpy as np
import pandas as pd
import pytest
from helpers import command, quick_auto
from numpy.testing import assert_allclose

import coensemble


def people(n_rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n_rows)
    frame = pd.DataFrame(
        {
            "height": 170 + 9 * size,
            "weight": 70 + 11 * size + rng.normal(0, 3, n_rows),
            "left": size + rng.normal(0, 0.1, n_rows),
            "right": rng.normal(size=n_rows),
            "town": rng.choice(["Ayr", "Bath", "Cork"], n_rows),
            "seen": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(365 * seed + rng.integers(365, size=n_rows), "D"),
        }
    )
    return frame, np.where(size > 0, "large", "small")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    X, truth = people(1000, 0)
    path = tmp_path_factory.mktemp("drift") / "m"
    quick_auto().fit(X, np.where(np.arange(1000) < 300, truth, None)).save(path)
    return path


FAULTS = {
    "units": (lambda X: X.assign(height=X.height / 100), {"height"}),
    "emptied": (lambda X: X.assign(weight=np.nan), {"weight"}),
    "moved": (lambda X: X.assign(height=X.weight, weight=X.height), {"height", "weight"}),
    # Each of these two has the same distribution as the other.
    "drifted": (lambda X: X.assign(left=X.right, right=X.left), {"left"}),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_changed_column_is_named_and_lowers_the_confidence(saved, kind, caplog):
    model, (spoil, names), clean = coensemble.load(saved), FAULTS[kind], people(200, 1)[0]
    found = model.find_drift(spoil(clean))
    assert names <= {each["column"] for each in found if each["kind"] == kind}
    assert not {"town", "seen"} & {each["column"] for each in found}
    assert (
        model.predict_proba(spoil(clean)).max()
        < 0.8
        < np.median(model.predict_proba(clean).max(axis=1))
    )
    assert all(name in caplog.text for name in names)


def test_clean_rows_raise_no_alarm_though_their_dates_are_later(saved):
    model = coensemble.load(saved)
    assert not any(
        model.find_drift(people(n, seed)[0]) for seed in range(1, 8) for n in (12, 60, 3000)
    )


def test_a_selection_of_ordinary_rows_is_predicted_as_before(saved):
    model, (X, truth) = coensemble.load(saved), people(300, 1)
    assert model.find_drift(X[truth == "large"])
    assert_allclose(
        model.predict_proba(X[truth == "large"]), model.predict_proba(X)[truth == "large"]
    )


def test_one_odd_row_stays_below_every_guarantee(saved):
    model, X = coensemble.load(saved), people(2, 1)[0].assign(height=1.9, weight=[np.nan, 200])
    assert model.predict_proba(X).max() < model.confidence_threshold(0.4) < 0.6


def test_the_command_names_the_column_and_refuses_a_guarantee(saved, tmp_path):
    FAULTS["units"][0](people(200, 1)[0]).to_csv(tmp_path / "t.csv", index=False)
    refused = command("predict", saved, "t.csv", "--max-error", 0.05, cwd=tmp_path)
    assert (refused.returncode, len(list(tmp_path.iterdir()))) == (1, 1)
    warned = command("predict", saved, "t.csv", cwd=tmp_path)
    for said in (refused.stderr, warned.stdout):
        assert "height is about 100 times smaller" in said
    assert pd.read_csv(tmp_path / "t.labeled.csv").label_confidence.max() < 0.8
