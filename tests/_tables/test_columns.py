import datetime
import re
from collections import Counter
from decimal import Decimal
from hashlib import md5

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from coensemble._tables.columns import Conventions, decide_kinds
from coensemble._tables.columns.cells import read_numbers
from coensemble._tables.columns.dates import read_dates
from coensemble._tables.features import as_frame, fit_encoder
from coensemble._tables.features._words import fit_words
from coensemble._utils.linalg import dense

N = 40
VALUES = np.random.default_rng(0).normal(0, 3000, N).round(2)


def column_of(cells, name="x", **conventions):
    frame = pd.DataFrame({name: cells, "other": np.sin(np.arange(len(cells)))})
    return decide_kinds(
        as_frame(frame), np.arange(0, len(cells), 3), None, Conventions(**conventions)
    )[0]


def features(frame):
    frame = as_frame(frame)
    return dense(
        fit_encoder(frame, decide_kinds(frame, np.arange(len(frame))), len(frame))(frame).join(
            "dense", "sparse"
        )
    )


@pytest.mark.parametrize(
    ("cells", "name", "kind"),
    [
        (VALUES, "x", "number"),
        (["stray", *[None] * 39], "x", "constant"),
        ([*map(str, VALUES[2:]), "<5", "oops"], "x", "number"),
        ([f"{v} kg" for v in VALUES], "x", "number"),
        (["1a", "1b", "2a", "2b"] * 10, "x", "category"),
        (["yes", "No"] * 20, "x", "number"),
        (["red", "green", None, "blue"] * 10, "x", "category"),
        (["01234", "90210", "00501", "10001"] * 10, "zip", "category"),
        (pd.Categorical(np.arange(N) % 20), "x", "category"),
        ([f"2024-01-{1 + i % 28:02}" for i in range(N)], "x", "date"),
        ([datetime.date(2024, 1, 1 + i % 28) for i in range(N)], "x", "date"),
        ([f"the parcel came {i} days late" for i in range(N)], "x", "text"),
        ([f"A-{i * 7919 % 1000}" for i in range(N)], "x", "identifier"),
        (np.arange(N) + 5, "x", "identifier"),
        (np.arange(N) * 37 % 101, "CustomerID", "identifier"),
        (np.arange(N) * 37 % 101, "paid", "number"),
        ([str(10**18 + i * 7919) for i in range(N)], "x", "identifier"),
        (["Same", "same "] * 20, "x", "constant"),
        ([None] * N, "x", "constant"),
        (["Kim" if i % 3 == 0 else "" for i in range(N)], "reviewer", "ignored"),
        (["done" if i % 3 == 0 else "open" for i in range(N)], "status", "ignored"),
    ],
)
def test_kinds(cells, name, kind):
    assert column_of(cells, name).kind == kind


def test_overrides():
    frame = mixed_table()[0]
    columns = decide_kinds(frame, np.arange(150), {"ID": "number", "note": "ignored"})
    assert [c.kind for c in columns] == [
        "number",
        "number",
        "category",
        "number",
        "date",
        "ignored",
    ]
    with pytest.raises(ValueError, match="Did you mean 'colour'"):
        decide_kinds(frame, np.arange(150), {"color": "text"})


@pytest.mark.parametrize(
    ("cell", "decimal", "number"),
    [
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("1.234,5", ".", 1234.5),
        ("1,234,567.5", ",", 1234567.5),
        ("12,34,567", ".", 1234567),
        ("1,5", ".", 1.5),
        ("1\u202f234,5 €", ",", 1234.5),
        ("1'234.50", ".", 1234.5),
        ("($1,200.50)", ".", -1200.5),
        ("\u22123", ".", -3),
        ("12.5-", ".", -12.5),
        ("45 %", ".", 45),
        ("<5", ".", 5),
        ("1,5E-3", ",", 0.0015),
        ("#DIV/0!", ".", np.nan),
        ("inf", ".", np.nan),
    ],
)
def test_numbers(cell, decimal, number):
    assert_array_equal(read_numbers(pd.Series([cell]), decimal), [number])


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=3, unique=True),
    st.sampled_from([",.", ".,", " ,"]),
)
def test_any_grouping_gives_the_same_numbers(cents, marks):
    cells = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    assert_allclose(read_numbers(pd.Series(cells), column_of(cells).decimal), np.divide(cents, 100))


@pytest.mark.parametrize("cells", [["950", "1.250", "1.100"], ["2", "1,250", "3,125"]])
def test_an_ambiguous_decimal_mark_is_not_guessed(cells):
    with pytest.raises(ValueError, match=r"1.250 could .* --decimal"):
        column_of(cells)
    assert column_of(cells, decimal=",").decimal == ","
    assert column_of([cell.translate(str.maketrans(".,", ",.")) for cell in cells]).decimal == "."


def test_other_columns_settle_the_decimal_mark():
    frame = pd.DataFrame({"weight": ["950", "1.250", "1.100"], "height": ["1,5", "2,25", "3"]})
    assert [column.decimal for column in decide_kinds(frame, np.arange(3))] == [",", ","]


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y/%m/%d",
        "%d-%b-%y",
        "%B %d, %Y",
        "%a, %d %b %Y",
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_dates(layout):
    days = pd.date_range("2024-01-02", periods=N, freq="5D")
    cells = pd.Series(days.strftime(layout))
    column = column_of(cells)
    assert column.kind == "date"
    assert_array_equal(read_dates(cells, column.day_first), 19724 + 5 * np.arange(N))


def test_an_ambiguous_date_order_is_not_guessed():
    cells = ["01/02/2024", "01/03/2024", "02/03/2024"]
    with pytest.raises(ValueError, match=r"01/02/2024.*--day-first"):
        column_of(cells)
    assert column_of(cells, day_first=True).day_first


def test_dates_give_the_weekday():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=28)})
    assert any((x[:7] == x[21:]).all() and len(set(x)) == 7 for x in features(frame).T)


def test_spelling_does_not_change_the_features():
    frame = mixed_table()[0]
    typed = pd.DataFrame(
        {
            "id": frame["id"].astype(str),
            "size": [" n/a" if np.isnan(v) else f"{v}".replace(".", ",") for v in frame["size"]],
            "colour": [c.upper() if i % 2 else f" {c}" for i, c in enumerate(frame["colour"])],
            "fresh": np.where(frame["fresh"], "YES", "no"),
            "seen": frame["seen"].dt.strftime("%d.%m.%Y"),
            "note": frame["note"].str.title(),
        }
    )
    assert_array_equal(features(typed), features(frame))


def test_texts_that_share_words_or_stems_are_near():
    texts = [
        "refund my order",
        "refunding orders",
        "lovely blue shoes",
        *(f"filler {i}" for i in range(9)),
    ]
    words = features(pd.DataFrame({"text": texts}))[:, 2:]
    assert_allclose((words**2).sum(axis=1), 1)
    assert words[0] @ words[1] > 5 * words[0] @ words[2]


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("{word}*{number}", "text"),
        ("{number}/{word}-{number}", "text"),
        ("{word}{number}", "text"),
        ("ORDER-{number}", "identifier"),
        ("{hash}", "identifier"),
    ],
)
def test_codes_are_text_while_their_parts_repeat(pattern, kind):
    words = ["FUEL", "CAFE", "RAILCO"]
    cells = [
        pattern.format(
            word=words[n % 3], number=100_000 + 7919 * n, hash=md5(b"%d" % n).hexdigest()
        )
        for n in range(90)
    ]
    assert column_of(cells).kind == kind


@pytest.mark.parametrize("years", [range(1945, 1999), range(1960, 2015), range(2020, 2036)])
@pytest.mark.parametrize("layout", ["%d/%m/%y", "%d-%b-%y"])
def test_years_of_two_digits_are_read_as_the_full_ones(years, layout):
    days = pd.to_datetime([f"{year}-03-25" for year in years])
    assert_array_equal(
        *(features(pd.DataFrame({"x": each})) for each in (days, days.strftime(layout)))
    )


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.2k", "842", "3K", "$1.5M"], [1200, 842, 3000, 1_500_000]),
        (["1.5m", "2 m", "3"], [1.5, 2, 3]),
        ([Decimal("1.250"), Decimal("950.000")], [1.25, 950]),
    ],
)
def test_multiples_and_typed_decimals(cells, numbers):
    column = column_of(cells * 10, decimal="," if isinstance(cells[0], Decimal) else None)
    assert column.numbers(pd.Series(cells, dtype=object)).tolist() == numbers


def test_equally_long_lists_of_numbers_are_features():
    pairs = np.c_[VALUES, VALUES**2]
    assert_array_equal(features(pd.DataFrame({"x": pairs.tolist()})), features(pairs))
    assert column_of([[1] * (n % 3) for n in range(N)]).kind != "vector"


def test_the_order_of_the_columns_changes_nothing():
    frame = mixed_table()[0]
    assert_array_equal(features(frame), features(frame.iloc[:, ::-1]))


def test_what_an_earlier_run_added_for_another_target_is_left_out():
    frame = pd.DataFrame(
        {"team": ["a", "b"] * 20, "lead": VALUES, "lead_source": ["web", "ad"] * 20}
    )
    frame = frame.assign(team_source=["given", "predicted"] * 20, team_confidence=[1, 0.7] * 20)
    ignored = [c.name for c in decide_kinds(frame, np.arange(10)) if c.kind == "ignored"]
    assert ignored == ["team_source", "team_confidence"]


@given(st.lists(st.text("ab1= .é漢😀", max_size=12), min_size=1, max_size=6))
def test_words_are_those_of_a_plain_count(texts):
    cells = pd.Series([f"x{text}" for text in texts] * 2)
    words = fit_words(cells)
    found = words(cells).toarray()
    for text, row in zip(cells, found, strict=True):
        terms = Counter()
        for token in text.split():
            padded = f" {token} ".replace("1", "0")
            terms.update(f"= {word}" for word in re.findall(r"\w+", token))
            terms.update(padded[i : i + n] for n in (2, 3, 4) for i in range(len(padded) - n + 1))
        assert set(terms) <= set(words.terms)
        counts = np.array([terms[term] for term in words.terms])
        expected = (counts > 0) * (1 + np.log(np.maximum(counts, 1))) * words.rarity
        is_word = np.array([term.startswith("= ") and len(term) > 2 for term in words.terms])
        for half in (is_word, ~is_word):
            assert_allclose(row[half], expected[half] / np.linalg.norm(expected[half]) / 2**0.5)


def test_a_full_stop_after_a_level_changes_nothing():
    clean = ["North", "South", "East"] * 10
    assert_array_equal(
        *(features(pd.DataFrame({"x": [first, *clean]})) for first in ("East", "East."))
    )
