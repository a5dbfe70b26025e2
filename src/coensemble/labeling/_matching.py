"""Finding the row of a table that an answer is about, though either file may have been changed."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from coensemble._tables.columns import Conventions, dates, is_numbers, read_measurements, read_times
from coensemble._tables.columns.cells import read_text
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, fold, name_key

if TYPE_CHECKING:
    from coensemble.labeling._file import AnswersFile

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?")


def plainly(cell: Any) -> str:
    """Return a cell as text without its case and spacing; empty for a gap. Keys depend on this."""
    if not pd.api.types.is_scalar(cell):
        return json.dumps(np.asarray(cell).tolist(), default=str)
    return "" if pd.isna(cell) else fold(str(cell)).lower()


def loosely(cell: Any) -> str:
    """Return `plainly` of a cell, with a number in one form however a spreadsheet saved it."""
    text = plainly(cell)
    if text.isdecimal():
        return text.lstrip("0") or "0"
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        return f"{number:.0f}" if number.is_integer() else f"{number:.8g}"
    return text


def _loose_cells(cells: pd.Series) -> list[str]:
    """Return `loosely` of a column, with its dates and numbers in one form."""
    cells, values = cells.astype(object).infer_objects(), np.full(len(cells), np.nan)
    if dates.is_typed_date(cells) or dates.share_of_dates(read_text(cells).drop_null()) > 0.5:
        values = read_times(cells, Conventions(day_first=False)).round(3) + dates.SERIAL_OF_1970
    elif is_numbers(cells):
        values = read_measurements(cells, Conventions(), must_know=False)
    is_gap = read_text(cells).is_null().to_pylist()
    return [
        "" if gap else loosely(cell if np.isnan(value) else value)
        for cell, value, gap in zip(cells.tolist(), values.tolist(), is_gap, strict=True)
    ]


def _tuples(
    frame: pd.DataFrame, read: Callable[[pd.Series], Iterable[str]]
) -> Iterator[tuple[str, ...]]:
    columns = [read(cells) for _, cells in frame.items() if len(cells)]
    return zip(*columns, strict=True) if columns else iter([()] * len(frame))


def row_keys(frame: pd.DataFrame) -> list[str]:
    """Return a short hash of each row's cells. It starts with a letter, and so stays text."""
    names = [name_key(name) for name in frame.columns]
    rows = (
        sorted(p for p in zip(names, row, strict=True) if p[1])
        for row in _tuples(frame, lambda cells: map(plainly, cells.tolist()))
    )
    return ["k" + hashlib.sha256(json.dumps(row).encode()).hexdigest()[:12] for row in rows]


def find_rows(answers: "AnswersFile", chunks: Callable[[], Iterable[pd.DataFrame]]) -> list[int]:
    """Return the number of the table's row for each line. `chunks` reads the table's features.

    If every line fits the row that it names, that is all. Otherwise the table has changed, and each
    row is looked for by its key, or else by its cells, which must then fit one kind of row only.
    """
    numbers = [int(row) if row.isdecimal() else -1 for row in map(loosely, answers.lines.row)]
    named = pd.concat(chunk[chunk.index.isin(numbers)] for chunk in chunks())
    shared = {
        found: c for c in named.columns if (found := find_name(c, list(answers.cells.columns)))
    }
    contents = list(_tuples(answers.cells[list(shared)], _loose_cells))
    lines = list(zip(numbers, answers.lines.key, contents, strict=True))

    def describe(rows: pd.DataFrame) -> Iterator[tuple[int, str, tuple[str, ...]]]:
        cells = _tuples(rows[list(shared.values())], _loose_cells)
        return zip(rows.index.tolist(), row_keys(rows), cells, strict=True)

    there = {number: (key, cells) for number, key, cells in describe(named)}
    if all(
        n in there and (key == there[n][0] if key else cells in (there[n][1], ("",) * len(cells)))
        for n, key, cells in lines
    ):
        return numbers
    wanted = {each for _, key, cells in lines for each in (key, cells) if any(each)}
    matches: dict[Any, dict[int, str]] = defaultdict(dict)
    for number, key, cells in (row for chunk in chunks() for row in describe(chunk)):
        for sign in wanted.intersection([key, cells]):
            matches[sign][number] = key
    return _assign(answers, [(n, matches[key] or matches[cells]) for n, key, cells in lines])


def _assign(answers: "AnswersFile", options: list[tuple[int, dict[int, str]]]) -> list[int]:
    """Choose a row for each line, which comes as the number that it names and the rows that fit."""
    taken = {number for number, fitting in options if number in fitting}
    moved: dict[tuple[int, ...], int] = {}
    rows = []
    for line, (number, fitting) in zip(answers.lines.index, options, strict=True):
        if len(set(fitting.values())) != 1:
            problem = "fits several different rows" if fitting else "fits no row"
            raise InputError(
                f"The answer in row {line} of {answers.name} {problem} of the table, which may "
                "have changed. Use the table that it was made for, or delete that answer."
            )
        # Rows that are alike in every cell are interchangeable.
        same = (number if number > 0 else -line, *fitting)
        if number not in fitting and same not in moved:
            moved[same] = min(fitting, key=lambda row: (row in taken, abs(row - number)))
            taken.add(moved[same])
        rows.append(number if number in fitting else moved[same])
    return rows
