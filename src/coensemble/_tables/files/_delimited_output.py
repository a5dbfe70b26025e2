"""Writing values as cells of delimited text."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import IO, Any

import pandas as pd

# A sign before a number, or a dash alone, does not start a formula. Apostrophes that the text has
# already get one more, so that reading can always drop one.
_FORMULA = re.compile(r"'*[\t\r]*([=@].|[+-](?![-\d.,\s%$€£]*$|[\d.,]+[eE][+-]?\d+$))", re.DOTALL)

APOSTROPHE_NOTE = (
    "Text that a spreadsheet would run as a formula, such as =1+1, was written with a leading "
    "apostrophe. coensemble drops it on reading."
)


def protect(text: str) -> str:
    """Return `text` with an apostrophe before it if a spreadsheet would take it for a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unprotect(text: str) -> str:
    """Return `text` without the apostrophe that `protect` adds."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def spell(value: Any, delimiter: str, *, quotes_text: bool = False, decimal: str = ".") -> str:
    """Return a value as a cell."""
    if value is None:
        return ""
    if isinstance(value, list | dict):
        text = json.dumps(value, ensure_ascii=False, default=str)
    else:
        text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    if isinstance(value, float):
        text = text.replace(".", decimal)
    needs_quotes = delimiter in text or '"' in text or "\n" in text or "\r" in text
    if needs_quotes or (quotes_text and isinstance(value, str)):
        return '"' + text.replace('"', '""') + '"'
    return text


def write_delimited(out: IO[bytes], frames: Iterable[pd.DataFrame], delimiter: str) -> list[str]:
    """Write a new table in UTF-8, and return notes on it."""
    is_protected = False

    def cell(value: Any) -> str:
        nonlocal is_protected
        if isinstance(value, str) and _FORMULA.match(value):
            is_protected, value = True, protect(value)
        return spell(value, delimiter)

    def cells(column: pd.Series) -> list[str]:
        if column.dtype.kind in "biufMm":
            return column.astype(str).where(column.notna(), "").tolist()
        if isinstance(column.dtype, pd.StringDtype):
            text = column.fillna("")
            if not text.str.contains(f"^['=@+-]|[{delimiter}\"\t\r\n]").any():
                return text.to_numpy(object).tolist()
        return [cell(value) for value in column.astype(object).where(column.notna(), None).tolist()]

    for position, frame in enumerate(frames):
        header = [[cell(name) for name in frame.columns]] if position == 0 else []
        rows = [*header, *zip(*(cells(column) for _, column in frame.items()), strict=True)]
        text = "".join(delimiter.join(row) + "\n" for row in rows)
        out.write(text.encode(errors="backslashreplace"))
    return [APOSTROPHE_NOTE] * is_protected
