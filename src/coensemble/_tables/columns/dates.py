"""Reading dates as people type them."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from coensemble._tables.columns.cells import read_text, share_matching
from coensemble._utils.typing import Array

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DAY_AND_MONTH = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})\b"
_DATE = (
    rf"(?i)^([a-z]+,? )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)"
    rf"|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})"
    r"([ T,]+\d\d?:\d\d.{0,22})?$"
)
_SHORT_YEAR = re.compile(
    rf"(?i)^(?P<head>([a-z]+,? )?(\d\d?[-/.]\d\d?[-/.]|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*))"
    r"(?P<year>\d\d)(?!\d)"
)
# A spreadsheet counts days from the end of 1899; five digits reach from 1927 to 2173.
_SERIAL, SERIAL_OF_1970 = r"\d{5}(\.\d+)?$", 25_569


def is_typed_date(cells: pd.Series) -> bool:
    return types.is_datetime64_any_dtype(cells.dtype)


def share_of_dates(text: pa.Array) -> float:
    return share_matching(text, _DATE)


def day_order(text: pa.Array) -> tuple[bool | None, str | None]:
    """Return whether dates like 31/12/2024 show the day first, and one where it matters."""
    dates = pc.unique(text.filter(pc.match_substring_regex(text, _DAY_AND_MONTH))).to_pylist()
    parts = pd.Series(dates, dtype=object).str.extract(_DAY_AND_MONTH)
    first, second = parts[0].astype(int), parts[2].astype(int)
    example = next(
        (each for each, differ in zip(dates, first != second, strict=True) if differ), None
    )
    if (first > 12).any() != (second > 12).any():
        return bool((first > 12).any()), example
    # No country writes the month first with dots.
    return (True if example and (parts[1] == ".").all() else None), example


def find_first_year(cells: pd.Series) -> int | None:
    """Return the start of the hundred years around these dates, in which to read short years."""
    if is_typed_date(cells):
        years = cells.dt.year.dropna().to_numpy(int)
        return int(np.median(years)) - 50 if len(years) else None
    text = pd.Series(pc.unique(read_text(cells).drop_null()).to_pylist(), dtype=object)
    short = np.unique(text.str.extract(_SHORT_YEAR)["year"].dropna().to_numpy(int))
    if len(short) == 0:
        years = text.str.extract(r"(\d{4})")[0].dropna().to_numpy(int)
        return int(np.median(years)) - 50 if len(years) else None
    # The century turns in the longest stretch without a date, or else, if all are short, today.
    today = date.today().year
    lengths = np.diff(short, append=short[0] + 100)
    last = np.argmax(lengths + 5 * ((today - short) % 100 < lengths))
    latest = today + 20 - (today + 20 - short[last]) % 100
    return int(latest + (lengths[last] + 1) // 2 - 100)


def read_dates(cells: pd.Series, day_first: bool = False, first_year: int | None = None) -> Array:
    """Return the cells as days since 1970, NaN where there is no date. Time zones go to UTC.

    A year of two digits lies in the hundred years from `first_year`, or where pandas puts it.
    """
    if is_typed_date(cells):
        return _days(pd.to_datetime(cells, utc=True))
    index, text = pd.factorize(read_text(cells).to_pandas())
    days, text = np.full(len(text) + 1, np.nan), pd.Series(text, dtype=object)
    serial = text[text.str.match(_SERIAL).astype(bool)]
    days[serial.index] = serial.to_numpy(float) - SERIAL_OF_1970
    text = text[pc.match_substring_regex(pa.array(text, pa.string()), _DATE).to_pylist()]
    if first_year is not None:

        def in_full(match: re.Match[str]) -> str:
            return f"{match['head']}{first_year + (int(match['year']) - first_year) % 100}"

        text = text.str.replace(_SHORT_YEAR, in_full, regex=True)
    year_first = text.str.match(r"\d{4}").astype(bool)
    for part, first in ((text[year_first], False), (text[~year_first], day_first)):
        days[part.index] = _parse_dates(part, first)
    return days[index]


def _days(moments: pd.Series) -> Array:
    return (moments.dt.tz_localize(None).to_numpy("datetime64[s]") - np.datetime64(0, "s")) / (
        np.timedelta64(1, "D")
    )


def _parse_dates(text: pd.Series, day_first: bool) -> Array:
    days = np.full(len(text), np.nan)
    if len(text) == 0:
        return days
    # One format for the column is fast; cells that do not follow it are read one by one.
    usual = "ISO8601"
    if match := re.match(_DAY_AND_MONTH, text.iloc[0]):
        clock = ["", " %H:%M", " %H:%M:%S"][min(text.iloc[0].count(":"), 2)]
        order = ["%d", "%m"] if day_first else ["%m", "%d"]
        usual = match[2].join([*order, "%Y" if len(match[4]) == 4 else "%y"]) + clock
        usual = usual.replace("%H", "%I") + " %p" if text.iloc[0].endswith("M") else usual
    for layout in (usual, "mixed"):
        left = np.isnan(days)
        days[left] = _days(
            pd.to_datetime(text[left], format=layout, dayfirst=day_first, errors="coerce", utc=True)
        )
    return days
