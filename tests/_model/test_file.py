import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import clusters, quick_auto
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import coensemble
from coensemble._model import file as modelfile
from coensemble._model.migrations import migrate

DATA = Path(__file__).parents[1] / "data"
FORMAT_1 = DATA / "format-1.model"


def rewrite(path, change):
    with zipfile.ZipFile(FORMAT_1) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_a_model_comes_back_whole(fitted, tmp_path):
    model, X, _ = fitted
    model.save(tmp_path / "m")
    loaded = coensemble.load(tmp_path / "m")
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.predict_sets(X), model.predict_sets(X))
    assert loaded.summary_["members"] == model.summary_["members"]
    assert loaded.get_params() == model.get_params()
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


@pytest.mark.parametrize("names", [[3, 7], [False, True], [1.0, 2.0], ["007", "é"]])
@pytest.mark.parametrize("widen", [False, True])
def test_label_types_and_sparse_input_survive(tmp_path, names, widen):
    X, y, truth = clusters(names)
    X = sparse.hstack([X, sparse.csr_array((40, 900))]) if widen else X
    quick_auto().fit(X, y).save(tmp_path / "m")
    assert repr(coensemble.load(tmp_path / "m").predict(X).tolist()) == repr(truth.tolist())


def test_format_1_still_predicts_the_same():
    table = pd.read_csv(DATA / "format-1.csv")
    model = coensemble.load(FORMAT_1)
    assert_allclose(model.predict_proba(table), table.filter(like="p_"), atol=1e-6)


def test_format_1_still_gives_the_same_numbers():
    table = pd.read_csv(DATA / "format-1-numbers.csv")
    model = coensemble.load(DATA / "format-1-numbers.model")
    assert_allclose(model.predict_interval(table), table[["low", "high"]], atol=1e-6)


def test_format_2_still_predicts_the_same():
    table = pd.read_parquet(DATA / "format-2.parquet")
    # The encoder's integer arithmetic rounds a little differently on each kind of processor.
    proba = coensemble.load(DATA / "format-2.model").predict_proba(table)
    assert_allclose(proba, table.filter(like="p_"), atol=0.02)
    numbers = coensemble.load(DATA / "format-2-numbers.model").predict(table)
    assert_allclose(numbers, table["number"], rtol=1e-6)


def test_format_3_still_predicts_the_same():
    table = pd.read_csv(DATA / "format-3.csv")
    model = coensemble.load(DATA / "format-3.model")
    assert_allclose(model.predict_interval(table), table[["low", "high"]], atol=1e-6)
    assert model.find_drift(table.assign(size=table["size"] * 1000))[0]["kind"] == "units"


def test_format_4_still_predicts_the_same():
    table = pd.read_csv(DATA / "format-4.csv")
    models = coensemble.load(DATA / "format-4.model").estimators_
    assert_allclose(models["urgent"].predict_proba(table)[:, 1], table["p_urgent"], atol=1e-6)
    assert_allclose(models["tags"].predict_proba(table), table.filter(like="tag_"), atol=1e-6)


def test_the_stored_files_hold_every_record():
    stored = [
        json.loads(zipfile.Path(p, "manifest.json").read_bytes()) for p in DATA.glob("*.model")
    ]
    manifests = json.dumps([migrate(each["model"], each["format"]) for each in stored])
    unused = {name for name in modelfile._RECORDS if f'"record": "{name}"' not in manifests}
    assert unused == {"Transform", "Record"}


def test_own_candidates_are_refused(tmp_path):
    model = quick_auto(candidates=[GaussianNB()])
    with pytest.raises(ValueError, match=r"cannot store Candidate\(GaussianNB"):
        model.check_saveable()
    with pytest.raises(ValueError, match="cannot store"):
        model.fit(*clusters()[:2]).save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_missing_truncated_newer_and_foreign_files(tmp_path):
    path = tmp_path / "m"
    with pytest.raises(FileNotFoundError, match="There is no model file"):
        coensemble.load(path)
    path.write_bytes(FORMAT_1.read_bytes()[:2000])
    with pytest.raises(ValueError, match="damaged or cut short"):
        coensemble.load(path)
    rewrite(path, lambda name, data: data.replace(b'"format": 1', b'"format": 5'))
    with pytest.raises(ValueError, match="format 5, from a newer coensemble"):
        coensemble.load(path)
    with pytest.raises(ValueError, match="not a coensemble model"):
        coensemble.load(DATA / "format-1.csv")


def test_a_model_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(modelfile, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(ValueError, match="too large"):
        coensemble.load(FORMAT_1)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([Trap(tmp_path / "sprung")]))
    rewrite(
        tmp_path / "m", lambda name, data: data if name.endswith("json") else pickled.getvalue()
    )
    with pytest.raises(ValueError, match="damaged"):
        coensemble.load(tmp_path / "m")
    assert not (tmp_path / "sprung").exists()


def test_trees_that_point_outside_themselves_are_refused(tmp_path):
    def change(name, data):
        if name.endswith("json") or (array := np.load(io.BytesIO(data))).dtype != np.int32:
            return data
        np.save(buffer := io.BytesIO(), array + 10**6 * (array.shape[1:] == (4,)))
        return buffer.getvalue()

    with pytest.raises(ValueError, match="damaged"):
        coensemble.load(rewrite(tmp_path / "m", change))


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_flipped_byte_is_an_error_or_harmless(tmp_path_factory, where, bits):
    content = bytearray(FORMAT_1.read_bytes())
    content[int(where * len(content))] ^= bits
    path = tmp_path_factory.mktemp("model") / "m"
    path.write_bytes(content)
    table = pd.read_csv(DATA / "format-1.csv")
    try:
        outcome = coensemble.load(path).predict_proba(table)
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "damaged" in outcome or "not a coensemble model" in outcome
    else:
        assert_allclose(outcome, table.filter(like="p_"), atol=1e-6)


def test_the_manifest_is_plain_json():
    with zipfile.ZipFile(FORMAT_1) as archive:
        assert json.loads(archive.read("manifest.json"))["format"] == 1
