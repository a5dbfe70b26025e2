"""Reading cells as people type them: gaps, text and numbers."""

from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from coensemble._utils.spelling import SPREADSHEET_ERRORS
from coensemble._utils.typing import Array

# A feature loses little if a real "none" is taken for a gap, so this list is the generous one.
_GAPS = pa.array(
    [
        *sorted(SPREADSHEET_ERRORS),
        *("", "?", "n/a", "nan", "null", "<na>", "nat", "\\n"),
        *("na", "n.a.", "none", "nil", "missing", "-", "--", "\u2013", "\u2014", "."),
    ]
)
_TRUTH = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
_DECORATION = "[\\s'\u2019$€£¥₹%<>≤≥~]|^=|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"
_UNIT = r"(?P<digit>\d) ?(?P<unit>[A-Za-zμ°/]{1,6})$"
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# Suffixes such as those of 1.2k and 3M, in lower case.
_MULTIPLES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}


def is_typed_number(cells: pd.Series) -> bool:
    return types.is_numeric_dtype(cells.dtype)


def _arrow_text(cells: pd.Series) -> pa.Array:
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(str, na_action="ignore")
    return pa.array(cells, pa.large_string(), from_pandas=True)


def read_text(cells: pd.Series) -> pa.Array:
    """Return the cells as trimmed text, with nulls for the gaps."""
    text = _arrow_text(cells)
    if not pc.all(pc.ascii_is_printable(text), min_count=0).as_py():
        text = _replace(pc.utf8_normalize(text, "NFKC"), "[\\x00\u200b\ufeff]", "")
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.utf8_lower(text), _GAPS), None, text)


def share_matching(text: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(text, pattern)).as_py() or 0.0


def _replace(text: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(text, pattern, replacement)


def _undecorate(text: pa.Array) -> pa.Array:
    """Drop currency, units, spaces and `<`, and move an accountant's minus to the front."""
    if share_matching(text, _PLAIN_NUMBER) == 1:
        return text
    text = _replace(_replace(text, _DECORATION, ""), "\u2212", "-")
    return _replace(_replace(text, _UNIT, r"\1"), r"^\((.+)\)$|^(.+)-$", r"-\1\2")


def _units(text: pa.Array) -> pa.Array:
    return pc.struct_field(pc.extract_regex(text, _UNIT), "unit")


def find_units(text: pa.Array) -> set[str]:
    """Return the units, such as kg, that the cells end in."""
    return set(pc.unique(_units(text).drop_null()).to_pylist())


def are_multiples(units: set[str]) -> bool:
    """Whether these suffixes all stand for thousands, millions and so on; m alone is metres."""
    return units != {"m"} and {unit.lower() for unit in units} <= set(_MULTIPLES)


def _multiples(cells: pd.Series) -> Array:
    position = pc.index_in(pc.utf8_lower(_units(read_text(cells))), pa.array(list(_MULTIPLES)))
    return pa.array(list(_MULTIPLES.values())).take(position).fill_null(1).to_numpy()


def is_typed_fraction(cells: pd.Series) -> Array:
    """Return which cells hold a number as such. Those have no decimal mark to be unsure of."""
    if cells.dtype != object:
        return np.zeros(len(cells), dtype=bool)
    return cells.map(lambda cell: types.is_float(cell) or isinstance(cell, Decimal)).to_numpy(bool)


def _grouped(mark: str) -> str:
    """Return a pattern of whole numbers grouped by `mark`, in the Western or the Indian way."""
    return rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d\d)*([{mark}]\d{{3}})+"


def decimal_mark(text: pa.Array) -> tuple[str | None, str | None]:
    """Return the decimal mark, if cells like 1,5 show it; or else a cell that is in doubt."""
    text = _undecorate(text)
    valid = {
        mark: pc.match_substring_regex(
            text, rf"^({_grouped(other)}|[+-]?\d*)([{mark}]\d+)?([eE][+-]?\d+)?$"
        )
        for mark, other in (".,", ",.")
    }
    votes = {m: pc.sum(pc.and_not(valid[m], valid[o])).as_py() or 0 for m, o in (".,", ",.")}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__), None
    whole, dotted, with_comma = (
        text.filter(pc.match_substring_regex(text, rf"^[+-]?\d+{ending}$")).to_pylist()
        for ending in ("", r"\.\d{3}", r",\d{3}")
    )
    # Beside 950, 1.250 may well be over a thousand; beside 2, 1,250 may well not be.
    largest = max((abs(float(cell)) for cell in whole), default=np.nan)
    if dotted and largest >= max(100, *(abs(float(cell)) for cell in dotted)):
        return None, dotted[0]
    return None, with_comma[0] if with_comma and largest < 100 else None


def read_numbers(cells: pd.Series, decimal: str = ".", multiples: bool = False) -> Array:
    """Return the cells as numbers, NaN where there is none.

    `decimal` settles cells like `1,234`. With `multiples`, `1.2k` is 1,200; else k is a unit.
    """
    if is_typed_number(cells):
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    elif types.is_timedelta64_dtype(cells.dtype):
        numbers = cells.dt.total_seconds().to_numpy(dtype=np.float64, na_value=np.nan)
    elif cells.dtype == object:
        typed = is_typed_fraction(cells)
        numbers = np.array(_parse_numbers(cells.mask(typed), decimal, multiples))
        numbers[typed] = cells[typed].to_numpy(dtype=np.float64)
    else:
        numbers = _parse_numbers(cells, decimal, multiples)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _parse_numbers(cells: pd.Series, decimal: str, multiples: bool) -> Array:
    if decimal == ".":
        text = _arrow_text(cells)
        with suppress(pa.ArrowInvalid):
            plain = pc.if_else(pc.equal(text, ""), None, text)
            return pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False)
    text = _undecorate(read_text(cells))
    thousands = "," if decimal == "." else "."
    usual = pc.match_substring_regex(text, rf"^{_grouped(thousands)}([{decimal}]\d*)?$")
    text = pc.if_else(usual, pc.replace_substring(text, thousands, ""), text)
    # What is left can be read in one way only, whatever the column's own mark is.
    other = pc.match_substring_regex(
        text, rf"^{_grouped(decimal)}([{decimal}]\d{{3}}|[{thousands}]\d+)$"
    )
    text = pc.if_else(other, pc.replace_substring(text, decimal, ""), text)
    text = pc.replace_substring(text, ",", ".")
    numbers = pc.cast(pc.if_else(pc.match_substring_regex(text, _PLAIN_NUMBER), text, None), "f8")
    truth = pc.index_in(pc.utf8_lower(text), pa.array(list(_TRUTH)))
    truth = pa.array(list(_TRUTH.values()), pa.float64()).take(truth)
    numbers = pc.coalesce(numbers, truth).to_numpy(zero_copy_only=False)
    return numbers * _multiples(cells) if multiples else numbers


def is_yes_or_no(text: pa.Array) -> bool:
    return pc.all(pc.is_in(pc.utf8_lower(text), pa.array(list(_TRUTH)))).as_py()


def vector_length(cells: pd.Series) -> int:
    """Return the length of the cells if all are equally long lists of numbers, and else 0."""
    lists = cells.dropna() if cells.dtype == object else []
    if len(lists) == 0 or not all(isinstance(cell, list | tuple | np.ndarray) for cell in lists):
        return 0
    if len(set(map(len, lists))) > 1:
        return 0
    kind = types.infer_dtype([item for cell in lists[:100] for item in cell])
    return len(next(iter(lists))) * (kind in ("floating", "integer", "mixed-integer-float"))


def read_vectors(cells: pd.Series, length: int) -> Array:
    """Return lists of numbers as rows of a matrix, with NaN for any cell that is no such list."""
    vectors = np.full((len(cells), length), np.nan)
    for row, cell in enumerate(cells):
        if isinstance(cell, list | tuple | np.ndarray) and len(cell) == length:
            vectors[row] = np.array(cell, dtype=np.float64)
    return np.where(np.isfinite(vectors), vectors, np.nan)
