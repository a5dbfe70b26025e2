"""Streaming, distilling, checkpoints and interruptions."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK_NUMBERS, blobs, command, quick_auto
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import coensemble as ce
from coensemble._model.filling import Filling, _sample, read_sample
from coensemble._tables.files import _base, open_table
from coensemble.auto._result import _result
from coensemble.auto._targets._classes import lowest_threshold
from coensemble.cli._label import Outputs, run
from coensemble.cli._options import Labeling, Learning, Reading


def table(n_rows=3000):
    X, y, truth = blobs(n_rows, keep=0.02, spread=1)
    names = np.array(["a", "b", "c"], dtype=object)
    frame = pd.DataFrame(X.round(3)).add_prefix("x").assign(part=np.arange(n_rows) * 3 // n_rows)
    return frame.assign(y=np.where(pd.isna(y), None, names[truth])), names[truth]


@given(st.integers(1, 400), st.integers(0, 99))
def test_a_sample_keeps_every_label_and_does_not_depend_on_the_chunks(
    tmp_path_factory, limit, seed
):
    labels = np.random.default_rng(seed).choice(["a", "", "NA"], 500, p=[0.1, 0.6, 0.3])
    path, samples = tmp_path_factory.mktemp("sample") / "t.csv", []
    pd.DataFrame({"x": range(500), "y": labels}).to_csv(path, index=False)
    for cells in (200, 9999):
        with pytest.MonkeyPatch.context() as patch, open_table(path, ["y"]) as file:
            patch.setattr(_base, "_CHUNK_CELLS", cells)
            patch.setattr(_sample, "sampled_rows", lambda _: limit)
            samples.append(read_sample(file, ["y"], [], seed))
    small, large = samples
    assert_array_equal(small.positions, large.positions)
    assert_array_equal(small.frame.x.astype(int), small.positions)
    for label, most in (("a", 500), ("", limit), ("NA", limit)):
        assert (small.frame.y == label).sum() == min((labels == label).sum(), most)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "folder"])
def test_rows_beyond_the_sample_are_streamed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(_sample, "sampled_rows", lambda _: 200)
    monkeypatch.setattr(_base, "_CHUNK_CELLS", 1000)
    (frame, truth), path, out = table(), tmp_path / name, tmp_path / f"out-{name}"
    if name == "t.csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, partition_cols=["part"] if name == "folder" else None)
    learning = Learning(60, 0, 1, [], [], None, None, trials=0)
    outputs = Outputs(out, None, None, tmp_path / "s.json")
    reading, labeling = Reading(path, None, None, None, None), Labeling("y", None, [], False, None)
    run(reading, [labeling], learning, Filling(), outputs, None)
    filled = pd.read_csv(out) if name == "t.csv" else pd.read_parquet(out)
    assert_array_equal(filled.x0, frame.x0)
    assert np.mean(filled.y == truth) > 0.99
    assert_array_equal(filled.y_source == "given", frame.y.notna())
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary["rows"]["unlabeled_learned_from"] == 200
    assert summary["rows"]["unlabeled"] == sum(c["filled"] for c in summary["classes"]) == 2940


def test_a_folder_is_never_overwritten_or_left_half_written(tmp_path):
    frame, _ = table(300)
    frame.to_parquet(tmp_path / "in", partition_cols=["part"])
    model = quick_auto().fit(frame.drop(columns="y"), frame.y)
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match="it exists"):
        model.predict_parquet(tmp_path / "in", tmp_path / "in")
    assert "inside an input" in command("predict", "m", "in", "-o", "in/x.csv", cwd=tmp_path).stderr
    frame.assign(y_source="given").to_parquet(tmp_path / "in" / "z.parquet")
    with pytest.raises(ValueError, match="already has a column"):
        model.predict_parquet(tmp_path / "in", tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "m"]


def test_the_students_threshold_by_hand():
    teacher = np.array([[0.9, 0.1]] * 9 + [[0.6, 0.4]])
    student = np.c_[np.linspace(0.99, 0.9, 10), np.linspace(0.01, 0.1, 10)]
    assert lowest_threshold(student, teacher) == 0.9
    student[-1] = 0.3, 0.7
    assert_allclose(lowest_threshold(student, teacher), 0.91)
    assert lowest_threshold(student[:, ::-1], teacher) is None


@pytest.mark.parametrize("numbers", [False, True])
def test_many_rows_go_through_a_distilled_model_that_is_saved(tmp_path, monkeypatch, numbers):
    monkeypatch.setattr(_result, "ENOUGH_TO_DISTIL", 10_000)
    monkeypatch.setattr("coensemble.auto._result._distil._STEPS", 800)
    X, y, truth = blobs(30_000, keep=0.005, spread=4)
    make = ce.AutoCoEnsembleRegressor(candidates=QUICK_NUMBERS) if numbers else quick_auto()
    model = make.set_params(use_unlabeled=False).fit(X, y)
    assert model.summary_["distilled"]
    model.save(tmp_path / "m")
    assert_array_equal(ce.load(tmp_path / "m").predict(X[:500]), model.predict(X[:500]))
    distilled = model.score(X, truth)
    monkeypatch.setattr(_result, "ENOUGH_TO_DISTIL", 10**9)
    assert distilled > model.fit(X, y).score(X, truth) - 0.005


def interrupt_after(n_done):
    def progress(stage, done, total):
        if done >= n_done:
            raise KeyboardInterrupt

    return progress


def test_ctrl_c_keeps_the_best_so_far_and_a_checkpoint_resumes(tmp_path):
    X, y, truth = blobs(spread=3)
    model = quick_auto(checkpoint=tmp_path / "search")
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y, progress=interrupt_after(0))
    first = model.fit(X, y, progress=interrupt_after(2)).summary_
    assert first["interrupted"]
    assert "best of the 2" in first["fallbacks"][0]
    assert model.score(X, truth) > 0.85
    resumed = model.fit(X, y).summary_
    # The clock would never give the same seconds twice.
    assert resumed["trials"][:2] == first["trials"]
    assert_array_equal(model.label_distributions_, quick_auto().fit(X, y).label_distributions_)
    next((tmp_path / "search").iterdir()).write_bytes(b"")
    assert model.fit(X, y).summary_["members"] == resumed["members"]
    other = model.fit(X, np.roll(y, 1)).summary_
    assert not {t["seconds"] for t in other["trials"]} & {t["seconds"] for t in resumed["trials"]}
