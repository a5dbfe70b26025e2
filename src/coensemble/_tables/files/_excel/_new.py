"""Writing a table as a new workbook."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import IO, Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.cell import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from coensemble._tables.columns.cells import decimal_mark, read_numbers, read_text, share_matching
from coensemble._tables.files._excel._cells import LAST_COLUMN, LAST_ROW, escape
from coensemble._utils.limits import check_limit

_NUMBER = r"^[-+]?[.,]?\d[\d.,]*([eE][+-]\d+)?$|^-?\d\.\d+[eE]\d+$"
# As a number, each would lose a leading zero, a phone number's plus or its last digits.
_CODE = r"^-?0\d|^\+\d{7}|^[-+]?\d{16}|^[-+]?[0.,]*[1-9]([.,]?\d){17,}$"


def _text_of(column: pd.Series) -> pd.Series:
    return column.where([isinstance(value, str) for value in column]).astype("string")


def _holds_numbers(column: pd.Series) -> bool:
    """Return whether a column of text can be stored as numbers with nothing lost."""
    text = read_text(column)
    if share_matching(text, _NUMBER) < 0.9 or share_matching(text, _CODE):
        return False
    # Versions 1.1 and 1.10 would become the same.
    spellings = set(text.drop_null().unique().to_pylist())
    return not any(f"{s}0" in spellings for s in spellings if "." in s and not s.endswith("0"))


def _with_numbers(columns: list[pd.Series]) -> list[pd.Series]:
    """Return the columns of a text file with its numbers parsed."""
    texts = {i: text for i, text in enumerate(map(_text_of, columns)) if _holds_numbers(text)}
    marks = {i: decimal_mark(read_text(text)) for i, text in texts.items()}
    shown = {mark for mark, _ in marks.values() if mark}
    for i, (mark, doubt) in marks.items():
        if mark is None and len(shown) != 1 and doubt:
            continue
        numbers = read_numbers(texts[i], mark or max(shown, default="."))
        is_plain = texts[i].str.strip().str.match(_NUMBER, na=False).to_numpy(bool)
        is_number = is_plain & ~np.isnan(numbers)
        # A few addresses such as 10.100.200.250 could pass for numbers, but not most of them.
        if is_number.sum() >= 0.9 * is_plain.sum():
            columns[i] = columns[i].astype(object).mask(is_number, numbers)
    return columns


def _storable(value: Any, row: int, column: int) -> Any:
    """Return a value that a cell can hold: the same, or else its text."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not pd.api.types.is_scalar(value) or isinstance(value, bytes):
        fits = False
    elif pd.isna(value) or value == "":
        return None
    elif isinstance(value, int | Decimal):
        # Excel keeps 15 digits of a number, no time zone, and no date before 1900.
        fits = -(10**15) < value < 10**15 and Decimal(f"{value:.15g}") == value
    elif isinstance(value, float):
        fits = math.isfinite(value)
    else:
        is_early = isinstance(value, date) and value.year < 1900
        fits = not (isinstance(value, str) or is_early or getattr(value, "tzinfo", None))
    return value if fits else escape(str(value), row, column)


def write_excel(
    out: IO[bytes], frames: Iterable[pd.DataFrame], choices: Mapping[str, list[Any]]
) -> None:
    frame = pd.concat(frames, ignore_index=True)
    check_limit(len(frame), LAST_ROW - 1, "rows for an Excel sheet")
    check_limit(frame.shape[1], LAST_COLUMN, "columns for an Excel sheet")
    columns = [column for _, column in frame.items()]
    # Only text files are read into this type. In other formats, text was stored as text on purpose.
    if any(column.dtype == pd.StringDtype("pyarrow") for column in columns):
        columns = _with_numbers(columns)
    # openpyxl cannot abandon a sheet cleanly, so every cell is checked before it starts.
    values = [
        [_storable(value, row, place) for row, value in enumerate([column.name, *column], 1)]
        for place, column in enumerate(columns, 1)
    ]
    lists = {
        k: [_storable(v, row, 1) for row, v in enumerate(c, 1)] for k, c in choices.items() if c
    }
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Labeled")
    for number, (name, options) in enumerate(lists.items(), 1):
        # A list that is written into the rule itself may have only 255 characters.
        hidden = workbook.create_sheet(f"Choices{number}")
        hidden.sheet_state = "hidden"
        _append(hidden, zip(options))
        rule = DataValidation("list", f"{hidden.title}!$A$1:$A${len(options)}", allow_blank=True)
        letter = get_column_letter(frame.columns.get_loc(name) + 1)
        rule.add(f"{letter}2:{letter}{len(frame) + 2}")
        sheet.data_validations.append(rule)
    _append(sheet, zip(*values, strict=True))
    workbook.save(out)


def _append(sheet: Any, rows: Iterable[tuple[Any, ...]]) -> None:
    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, text)
        # Left to itself, openpyxl turns text that starts with "=" into a formula.
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
