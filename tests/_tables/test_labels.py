import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coensemble._tables.columns import Conventions
from coensemble._tables.labels import read_labels, read_values, why_numeric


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
        (["+", "-", "NAT", "N/A", None], ["+", "-", "N/A", "NAT"]),
        (["a", "b", "?", "?", "#DIV/0!"], ["?", "a", "b"]),
        (["a", "b", "?", "?"], ["a", "b"]),
        (["Billing", "Billing", "Billing.", "Returns"], ["Billing", "Returns"]),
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


@pytest.mark.parametrize(
    ("rare", "common", "is_typo"),
    [
        ("Billng", "Billing", True),
        ("Bililng", "Billing", True),
        ("Billling", "Billing", True),
        ("late delivary", "late delivery", True),
        ("Iraq", "Iran", False),
        ("atypical", "typical", False),
        ("Type B", "Type A", False),
        ("groupB", "groupA", False),
        ("level12", "level1", False),
        ("Austria", "Australia", False),
    ],
)
def test_a_typo_is_learned_as_what_was_meant_and_stays_as_typed(rare, common, is_typo):
    y = [rare, common, common, common, "other", None]
    labels = read_labels(y)
    assert (labels.codes[0] == labels.codes[1]) == is_typo == ("did you mean" in str(labels.notes))
    assert labels.given.tolist() == y[:-1]
    assert len(read_labels(pd.Categorical(y)).classes) == 3


def test_python_reads_numbers_as_the_command_does():
    assert read_values(["1,234.5", "-", None, "1.2k", 7]).codes.tolist() == [1234.5, 1200, 7]


def test_numbers_that_may_be_codes_are_asked_about():
    accounts = [*[4000 + 170 * n for n in range(15)] * 5, *range(4010, 7000, 300)]
    with pytest.raises(ValueError, match="--task classification for codes"):
        why_numeric(pd.Series(accounts, name="y"), [], Conventions())
    prices = pd.Series(range(4010, 7000, 37), name="y")
    assert why_numeric(prices, [], Conventions()) == "its values are scattered"
