"""Reading cells as people type them: gaps, numbers and dates."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from coensemble._utils.spelling import MISSING_TEXT
from coensemble._utils.typing import Array

# A feature loses little if a real "none" is taken for a gap, so this list is the generous one.
_GAPS = pa.array(
    [
        *sorted(MISSING_TEXT),
        *("na", "n.a.", "none", "nil", "missing", "-", "--", "\u2013", "\u2014", "."),
        *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    ]
)
_TRUTH = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
_DECORATION = "[\\s'\u2019$€£¥₹%<>≤≥~]|^=|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"
_UNIT = r"(?P<digit>\d) ?(?P<unit>[A-Za-zμ°/]{1,6})$"
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DAY_AND_MONTH = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})\b"
_DATE = (
    rf"(?i)^([a-z]+,? )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)"
    rf"|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})"
    r"([ T,]+\d\d?:\d\d.{0,22})?$"
)


def is_typed_number(cells: pd.Series) -> bool:
    return types.is_numeric_dtype(cells.dtype)


def is_typed_date(cells: pd.Series) -> bool:
    return types.is_datetime64_any_dtype(cells.dtype)


def _arrow_text(cells: pd.Series) -> pa.Array:
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(str, na_action="ignore")
    return pa.array(cells, pa.large_string(), from_pandas=True)


def read_text(cells: pd.Series) -> pa.Array:
    """The cells as trimmed text, with nulls for the gaps."""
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
    text = _replace(_replace(text, _DECORATION, ""), "\u2212", "-")
    return _replace(_replace(text, _UNIT, r"\1"), r"^\((.+)\)$|^(.+)-$", r"-\1\2")


def count_units(text: pa.Array) -> int:
    """How many different units, such as kg, the cells end in."""
    return len(pc.unique(pc.extract_regex(text, _UNIT).drop_null().field("unit")))


def _grouped(mark: str) -> str:
    """Whole numbers whose thousands are set off by `mark`, in the Western or the Indian way."""
    return rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d\d)*([{mark}]\d{{3}})+"


def decimal_mark(text: pa.Array) -> tuple[str | None, str | None]:
    """The decimal mark, if cells like 1,5 show it; or else a cell that is in doubt."""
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


def read_numbers(cells: pd.Series, decimal: str = ".") -> Array:
    """The cells as numbers, NaN where there is none. `decimal` settles cells like `1,234`."""
    if is_typed_number(cells):
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    elif types.is_timedelta64_dtype(cells.dtype):
        numbers = cells.dt.total_seconds().to_numpy(dtype=np.float64, na_value=np.nan)
    elif cells.dtype == object:
        # Numbers among text, as in a workbook, have no decimal mark to be unsure of.
        typed = cells.map(types.is_float).to_numpy(dtype=bool)
        numbers = np.array(_parse_numbers(cells.mask(typed), decimal))
        numbers[typed] = cells[typed].to_numpy(dtype=np.float64)
    else:
        numbers = _parse_numbers(cells, decimal)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _parse_numbers(cells: pd.Series, decimal: str) -> Array:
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
    return pc.coalesce(numbers, truth).to_numpy(zero_copy_only=False)


def is_yes_or_no(text: pa.Array) -> bool:
    return pc.all(pc.is_in(pc.utf8_lower(text), pa.array(list(_TRUTH)))).as_py()


def share_of_dates(text: pa.Array) -> float:
    return share_matching(text, _DATE)


def day_order(text: pa.Array) -> tuple[bool | None, str | None]:
    """Whether dates like 31/12/2024 show that the day is first, and one where it matters."""
    dates = pc.unique(text.filter(pc.match_substring_regex(text, _DAY_AND_MONTH))).to_pylist()
    parts = pd.Series(dates, dtype=object).str.extract(_DAY_AND_MONTH)
    first, second = parts[0].astype(int), parts[2].astype(int)
    example = next(
        (date for date, differ in zip(dates, first != second, strict=True) if differ), None
    )
    if (first > 12).any() != (second > 12).any():
        return bool((first > 12).any()), example
    # No country writes the month first with dots.
    return (True if example and (parts[1] == ".").all() else None), example


def read_dates(cells: pd.Series, day_first: bool = False) -> Array:
    """The cells as days since 1970, NaN where there is no date. Time zones go to UTC."""
    if not is_typed_date(cells):
        index, text = pd.factorize(read_text(cells).to_pandas())
        days = np.full(len(text) + 1, np.nan)
        text = pd.Series(text, dtype=object)
        text = text[pc.match_substring_regex(pa.array(text, pa.string()), _DATE).to_pylist()]
        year_first = text.str.match(r"\d{4}").astype(bool)
        for part, first in ((text[year_first], False), (text[~year_first], day_first)):
            days[part.index] = _parse_dates(part, first)
        return days[index]
    return _days(pd.to_datetime(cells, utc=True))


def _days(moments: pd.Series) -> Array:
    return (moments.dt.tz_localize(None).to_numpy("datetime64[s]") - np.datetime64(0, "s")) / (
        np.timedelta64(1, "D")
    )


def _parse_dates(text: pd.Series, day_first: bool) -> Array:
    days = np.full(len(text), np.nan)
    if len(text) == 0:
        return days
    with warnings.catch_warnings(action="ignore"):
        # One format for the column is fast; cells that do not follow it are read one by one.
        usual = guess_datetime_format(text.iloc[0], dayfirst=day_first) or ""
        follows_order = (usual.find("%d") < usual.find("%m")) == day_first or "%m" not in usual
        for layout in [usual, "mixed"] if usual and follows_order else ["mixed"]:
            left = np.isnan(days)
            days[left] = _days(
                pd.to_datetime(
                    text[left], format=layout, dayfirst=day_first, errors="coerce", utc=True
                )
            )
    return days
