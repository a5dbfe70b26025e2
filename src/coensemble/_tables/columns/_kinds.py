"""Deciding what each column holds."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coensemble._tables.columns import cells as _cells
from coensemble._tables.columns import dates, pictures
from coensemble._tables.columns._conventions import (
    SAMPLE_ROWS,
    Column,
    Conventions,
    describe_cells,
    settle_spelling,
)
from coensemble._tables.columns._leaks import find_earlier_outputs, follows_labeling
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import at_most
from coensemble._utils.spelling import require_name
from coensemble._utils.typing import Array

KINDS = (
    "number",
    "category",
    "date",
    "text",
    "picture",
    "vector",
    "identifier",
    "constant",
    "ignored",
)
USED_KINDS = KINDS[:-3]
#: Coded values are also tried as levels, and numeric categories as numbers, up to this many.
FEW_LEVELS = 12

_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|idx|row|no|nr|number|serial)\W*$|^id[\W_]|^unnamed|^__index|^#$)"
    r"|[a-z](Id|ID)$"
)
# Under such a name, numbers from 1954 to 2064 as a spreadsheet counts days are dates.
_DATE_NAME = re.compile(
    r"(?i)(^|[\W_])(date|datum|fecha|day|dob|timestamp)([\W_]|$)|[a-z](date|_at|_on)$|^(created|opened|updated|born|when)$"
)
_SERIAL = r"^[2-5]\d{4}(\.\d+)?$"
_PART = re.compile(r"[^\W\d_]{2,}|(?<![^\W_])\d{2,}(?![^\W_])")
_HASH = re.compile(r"(?i)([a-z]+[\W_]|0x)?(?=.*\d[a-f])[\da-f-]{8,}")


def decide_kinds(
    frame: pd.DataFrame,
    labeled: Array,
    overrides: Mapping[str, str] | None = None,
    conventions: Conventions | None = None,
) -> list[Column]:
    """Decide the kind of every column. `labeled` lists the rows that have a label."""
    conventions = conventions or Conventions()
    check_option(conventions.decimal, "decimal", [None, ".", ","])
    names = list(frame.columns)
    chosen = {require_name(name, names): kind for name, kind in (overrides or {}).items()}
    for name, kind in chosen.items():
        check_option(kind, f"The kind of {name!r}", KINDS)
    unlabeled = np.setdiff1d(np.arange(len(frame)), labeled, assume_unique=True)
    labeled, unlabeled = (rows[at_most(len(rows), SAMPLE_ROWS, 0)] for rows in (labeled, unlabeled))
    sample = frame.iloc[np.concatenate([labeled, unlabeled])]
    columns = [
        Column(name, chosen[name], "as asked")
        if name in chosen
        else _decide(name, sample[name], frame[name], conventions.folder)
        for name in names
    ]
    added = find_earlier_outputs(sample) - set(chosen)
    reason = "added by an earlier run"
    columns = [Column(c.name, "ignored", reason) if c.name in added else c for c in columns]
    used = {column.name for column in columns if column.kind in USED_KINDS}
    leaks = {name for name in used - set(chosen) if follows_labeling(sample[name], len(labeled))}
    # If every column looks so, the unlabeled rows are merely all alike.
    if leaks != used:
        reason = "filled in along with the label"
        columns = [Column(c.name, "ignored", reason) if c.name in leaks else c for c in columns]
    if not any(column.kind in USED_KINDS for column in columns):
        # Distinct words or numbers are data after all when there is nothing else.
        columns = [
            replace(c, kind="number" if is_numbers(sample[c.name]) else "text")
            if c.kind == "identifier" and c.name not in chosen
            else c
            for c in columns
        ]
    columns = [describe_cells(column, sample[column.name]) for column in columns]
    for column in (each for each in columns if each.kind == "vector" and not each.length):
        raise InputError(f"The column {column.name!r} does not hold equally long lists of numbers.")
    columns = [replace(c, folder=conventions.folder) if c.kind == "picture" else c for c in columns]
    return settle_spelling(frame, columns, conventions, must_know=True)


def is_numbers(cells: pd.Series) -> bool:
    """Whether the cells are numbers, or yes and no, but for a few strays."""
    if _cells.is_typed_number(cells) or cells.dtype.kind == "m":
        return True
    text = _cells.read_text(cells)
    # Leading zeros and more digits than a number can hold mean codes.
    if _cells.share_matching(text, r"^0\d+$|^\d{17,}$") > 0.02:
        return False
    if len(units := _cells.find_units(text)) > 1 and not _cells.are_multiples(units):
        return False
    is_digits = pc.match_substring_regex(text, r"\d").fill_null(False).to_numpy(False)
    strays = len(text) - text.null_count - np.isfinite(_cells.read_numbers(cells)[is_digits]).sum()
    filled = len(text) - text.null_count
    return strays <= max(0.05 * filled, filled >= 8) or _cells.is_yes_or_no(text.drop_null())


def _decide(name: str, sample: pd.Series, whole: pd.Series, folder: str) -> Column:
    if not pictures.names_pictures(sample):
        return Column(name, _kind(name, sample, whole))
    if pictures.has_pictures(sample, folder):
        return Column(name, "picture")
    return Column(name, _kind(name, sample, whole), "names of pictures that are not there")


def _n_filled(cells: pd.Series) -> int:
    is_text = isinstance(cells.dtype, pd.StringDtype)
    return int((cells.notna() & (cells != "")).sum() if is_text else cells.count())


def _kind(name: str, sample: pd.Series, whole: pd.Series) -> str:
    if len(sample) >= 10 and _n_filled(sample) <= 1:
        return "constant"
    if dates.is_typed_date(sample):
        return "date" if whole.nunique(dropna=False) > 1 else "constant"
    if _cells.vector_length(sample):
        return "vector"
    if is_numbers(sample):
        numbers = _cells.read_numbers(sample)
        n_values = len(pd.unique(numbers))
        if n_values == 1:
            return "constant"
        if isinstance(sample.dtype, pd.CategoricalDtype) and n_values > FEW_LEVELS:
            return "number" if sample.dtype.ordered else "category"
        if (
            _DATE_NAME.search(name)
            and _cells.share_matching(_cells.read_text(sample), _SERIAL) == 1
        ):
            return "date"
        return "identifier" if _counts_rows(name, numbers, whole) else "number"
    text = _cells.read_text(sample)
    if len(pc.unique(pc.utf8_lower(text))) == 1:
        return "constant"
    text = text.drop_null()
    if dates.share_of_dates(text) >= 0.9:
        return "date"
    return _kind_of_words(pc.unique(text), len(text))


def _counts_rows(name: str, numbers: Array, whole: pd.Series) -> bool:
    """Whether distinct whole numbers are named like an identifier, or simply count the rows."""
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 10 or (numbers % 1).any() or len(np.unique(numbers)) < 0.95 * len(numbers):
        return False
    counts_up = (np.diff(_cells.read_numbers(whole.iloc[:SAMPLE_ROWS])) == 1).all()
    # The columns of an array are called 0, 1, ...: whoever built it chose them as features.
    return bool(_IDENTIFIER_NAME.search(name) or (counts_up and not name.isdigit()))


def _mean_words(values: pa.Array) -> float:
    # Scripts without spaces have about a word to every two characters.
    return (pc.mean(pc.count_substring_regex(values, "[\u3040-\u9fff]{2}|\\s+")).as_py() or 0) + 1


def is_sentences(cells: pd.Series) -> bool:
    """Whether the texts of a column are language, and longer than names and titles are."""
    return is_language(cells) and _mean_words(_cells.read_text(cells.iloc[:1000])) >= 4


def is_language(cells: pd.Series) -> bool:
    """Whether a column has over half as many letters as digits, unlike one of coordinates."""
    text = _cells.read_text(cells.iloc[:1000]).fill_null("")
    letters, digits = (
        pc.sum(pc.count_substring_regex(text, kind)).as_py() for kind in (r"\pL", r"\d")
    )
    return bool(letters > digits / 2)


def _kind_of_words(values: pa.Array, n_filled: int) -> str:
    words = _mean_words(values)
    mostly_distinct = len(values) >= max(10, 0.5 * n_filled)
    if words >= 1.8 and (mostly_distinct or len(values) > (30 if words >= 4 else 300)):
        return "text"
    if mostly_distinct and _parts_repeat(values.to_pylist()):
        return "text"
    return "identifier" if len(values) >= max(10, 0.95 * n_filled) else "category"


def _parts_repeat(values: list[str]) -> bool:
    """Whether most codes, like FUEL*758473, share a word or a number with some of the others."""
    parts = [
        set() if _HASH.fullmatch(each) else set(_PART.findall(each.lower())) for each in values
    ]
    counts = Counter(part for each in parts for part in each)
    # Numbers and short words repeat by chance, so they have to be commoner.
    shared = {
        part
        for part, n in counts.items()
        if 3 <= n < 0.95 * len(values)
        and (n >= 0.01 * len(values) or (len(part) > 3 and part.isalpha()))
    }
    return sum(not shared.isdisjoint(each) for each in parts) > len(values) / 2
