"""Deciding what each column holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coensemble._checks import check_option
from coensemble._linalg import at_most
from coensemble._spelling import require_name
from coensemble._typing import Array
from coensemble.forms import Plain
from coensemble.tables import _cells

KINDS = ("number", "category", "date", "text", "identifier", "constant", "ignored")
USED_KINDS = KINDS[:4]
#: Coded values are also tried as levels, and numeric categories as numbers, up to this many.
FEW_LEVELS = 12

_SAMPLE_ROWS = 5_000
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|idx|row|no|nr|number|serial)\W*$|^id[\W_]|^unnamed|^#$)"
    r"|[a-z](Id|ID)$"
)


class Column(Plain):
    """What a column holds, how its cells are written, and why it is left out, if it is."""

    name: str
    kind: str
    reason: str = ""
    decimal: str = "."
    day_first: bool = False


@dataclass(frozen=True)
class Conventions:
    """How a table writes numbers and dates; None where the cells are to tell."""

    decimal: str | None = None
    day_first: bool | None = None


def decide_kinds(
    frame: pd.DataFrame,
    labeled: Array,
    overrides: Mapping[str, str] | None = None,
    conventions: Conventions = Conventions(),
) -> list[Column]:
    """Decide the kind of every column. `labeled` lists the rows that have a label."""
    check_option(conventions.decimal, "decimal", [None, ".", ","])
    names = list(frame.columns)
    chosen = {require_name(name, names): kind for name, kind in (overrides or {}).items()}
    for name, kind in chosen.items():
        check_option(kind, f"The kind of {name!r}", KINDS)
    unlabeled = np.setdiff1d(np.arange(len(frame)), labeled, assume_unique=True)
    labeled, unlabeled = (
        rows[at_most(len(rows), _SAMPLE_ROWS, 0)] for rows in (labeled, unlabeled)
    )
    sample = frame.iloc[np.concatenate([labeled, unlabeled])]
    columns = []
    for name in names:
        if name in chosen:
            columns.append(Column(name, chosen[name], "as asked"))
        elif _follows_labeling(sample[name], len(labeled)):
            columns.append(Column(name, "ignored", "filled in along with the label"))
        else:
            columns.append(Column(name, _kind(name, sample[name], frame[name])))
    if not any(column.kind in USED_KINDS for column in columns):
        # Distinct words or numbers are data after all when there is nothing else.
        columns = [
            replace(c, kind="number" if _is_numbers(sample[c.name]) else "text")
            if c.kind == "identifier" and c.name not in chosen
            else c
            for c in columns
        ]
    return settle_spelling(frame, columns, conventions, must_know=True)


def _is_numbers(cells: pd.Series) -> bool:
    if _cells.is_typed_number(cells) or cells.dtype.kind == "m":
        return True
    text = _cells.read_text(cells)
    # Leading zeros and more digits than a number can hold mean codes.
    if _cells.share_matching(text, r"^0\d+$|^\d{17,}$") > 0.02 or _cells.count_units(text) > 1:
        return False
    is_digits = pc.match_substring_regex(text, r"\d").fill_null(False).to_numpy(False)
    strays = len(text) - text.null_count - np.isfinite(_cells.read_numbers(cells)[is_digits]).sum()
    filled = len(text) - text.null_count
    return strays <= max(0.05 * filled, filled >= 8) or _cells.is_yes_or_no(text.drop_null())


def _kind(name: str, sample: pd.Series, whole: pd.Series) -> str:
    if _cells.is_typed_date(sample):
        return "date" if whole.nunique(dropna=False) > 1 else "constant"
    if _is_numbers(sample):
        numbers = _cells.read_numbers(sample)
        n_values = len(pd.unique(numbers))
        if n_values == 1:
            return "constant"
        if isinstance(sample.dtype, pd.CategoricalDtype) and n_values > FEW_LEVELS:
            return "number" if sample.dtype.ordered else "category"
        return "identifier" if _counts_rows(name, numbers, whole) else "number"
    text = _cells.read_text(sample)
    if len(pc.unique(pc.utf8_lower(text))) == 1:
        return "constant"
    text = text.drop_null()
    if _cells.share_of_dates(text) >= 0.9:
        return "date"
    return _kind_of_words(pc.unique(text), len(text))


def _counts_rows(name: str, numbers: Array, whole: pd.Series) -> bool:
    """Whether distinct whole numbers are named like an identifier, or simply count the rows."""
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 10 or (numbers % 1).any() or len(np.unique(numbers)) < 0.95 * len(numbers):
        return False
    counts_up = (np.diff(_cells.read_numbers(whole.iloc[:_SAMPLE_ROWS])) == 1).all()
    # The columns of an array are called 0, 1, ...: whoever built it chose them as features.
    return bool(_IDENTIFIER_NAME.search(name) or (counts_up and not name.isdigit()))


def _kind_of_words(values: pa.Array, n_filled: int) -> str:
    # Scripts without spaces have about a word to every two characters.
    words = pc.mean(pc.count_substring_regex(values, "[\u3040-\u9fff]{2}|\\s+")).as_py() + 1
    mostly_distinct = len(values) >= max(10, 0.5 * n_filled)
    if words >= 1.8 and (mostly_distinct or len(values) > (30 if words >= 4 else 300)):
        return "text"
    return "identifier" if len(values) >= max(10, 0.95 * n_filled) else "category"


def _follows_labeling(sample: pd.Series, n_labeled: int) -> bool:
    """Whether the unlabeled rows all have a gap or a default where the labeled ones do not."""
    typed = _cells.is_typed_number(sample) or _cells.is_typed_date(sample)
    codes = pd.factorize(sample if typed else _cells.read_text(sample).to_pandas())[0] + 1
    labeled, unlabeled = codes[:n_labeled], codes[n_labeled:]
    if len(unlabeled) == 0:
        return False
    usual = np.bincount(unlabeled).argmax()
    share = np.mean(labeled != usual)
    expected = share * len(unlabeled)
    if np.sum(unlabeled != usual) > 0.02 * expected:
        return False
    # Labelling by class makes a rare class's marker common among the labeled rows too.
    if usual != 0:
        return share > 0.9 and expected >= 10 and len(set(labeled)) <= max(2, n_labeled / 2)
    return share > 0.9 or min(expected, share * n_labeled) >= 5


def settle_spelling(
    frame: pd.DataFrame, columns: list[Column], conventions: Conventions, *, must_know: bool
) -> list[Column]:
    """Find each column's decimal mark and date order: from its own cells, else from the others'.

    Where nothing tells, a column keeps what it has; but with `must_know`, a date order is not
    guessed.
    """
    marks: dict[str, str] = {}
    orders: dict[str, bool] = {}
    doubts: dict[str, str] = {}
    for column in columns:
        cells = frame[column.name]
        if column.kind == "number" and not _cells.is_typed_number(cells):
            sample = cells.iloc[at_most(len(cells), _SAMPLE_ROWS, 0)]
            votes = _cells.decimal_votes(_cells.read_text(sample))
            if max(votes.values()) > 0:
                marks[column.name] = max(votes, key=votes.__getitem__)
        elif column.kind == "date" and not _cells.is_typed_date(cells):
            order, example = _cells.day_order(_cells.read_text(cells))
            if order is not None:
                orders[column.name] = order
            elif example is not None:
                doubts[column.name] = example
    decimal, day_first = conventions.decimal, conventions.day_first
    if decimal is None and len(set(marks.values())) == 1:
        [decimal] = set(marks.values())
    if day_first is None and len(set(orders.values())) == 1:
        [day_first] = set(orders.values())
    if doubts and day_first is None and must_know:
        name, example = next(iter(doubts.items()))
        raise ValueError(
            f"The dates in the column {name!r}, such as {example}, could have the day or the month "
            "first. Say which with --day-first or --month-first (day_first in Python)."
        )
    return [
        replace(
            column,
            decimal=marks.get(column.name, decimal or column.decimal),
            day_first=orders.get(column.name, column.day_first if day_first is None else day_first),
        )
        for column in columns
    ]
