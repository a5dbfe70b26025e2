import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coensemble._tables.labels import read_labels


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["hid", "hId", "had", "hAd"], ["hAd", "hId", "had", "hid"]),
        (["AA", "Aa", "aa", None], ["AA", "Aa", "aa"]),
        (["NA", "EU", "EU", None], ["EU", "NA"]),
        (["none", "none", "none", "mild"], ["mild", "none"]),
        (["1", "1", "1.0", "2"], ["1", "2"]),
        (["-1", "-1", "-1", "1", None], ["-1", "1"]),
        (pd.Categorical(["Spam", "spam", "ham"]), ["Spam", "ham", "spam"]),
        (np.array([0, -1, 2]), [0, 2]),
    ],
)
def test_classes(y, classes):
    assert read_labels(y).classes.tolist() == classes


def test_an_alphabet_keeps_its_case():
    letters = [*"abcdefghijkl", *"ABCDEFGHIJKL"]
    assert len(read_labels(letters).classes) == 24


def test_mixed_types_are_refused():
    with pytest.raises(ValueError, match="mixes text"):
        read_labels(["a", 1, None])


@given(st.lists(st.none() | st.integers(-(2**62), 2**62)))
def test_labels_can_be_put_back_together(y):
    labels = read_labels([*y, None])
    rebuilt = dict(zip(labels.rows.tolist(), labels.classes[labels.codes].tolist(), strict=True))
    assert [rebuilt.get(i) for i in range(len(y))] == y
