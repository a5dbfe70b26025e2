"""Finding the row of a table that an answer is about, though either file may have been changed."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, fold, name_key

if TYPE_CHECKING:
    from coensemble.labeling._file import AnswersFile

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?")
_DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?:[ t](\d\d?):(\d\d)[:\d.]*)?")


def plainly(cell: Any) -> str:
    """Return a cell as text without its case and spacing; empty for a gap. Keys depend on this."""
    if not pd.api.types.is_scalar(cell):
        return json.dumps(np.asarray(cell).tolist(), default=str)
    return "" if pd.isna(cell) else fold(str(cell)).lower()


def loosely(cell: Any) -> str:
    """Return what is left of a cell after any spreadsheet has opened and saved it."""
    text = plainly(cell)
    if text.isdecimal():
        return text.lstrip("0") or "0"
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        return f"{number:.0f}" if number.is_integer() else f"{number:.8g}"
    if date := _DATE.fullmatch(text):
        parts = [int(part or 0) for part in date.groups()]
        return str([*sorted(part % 100 for part in parts[:3]), *parts[3:]])
    return text


def _tuples(frame: pd.DataFrame, read: Callable[[Any], str]) -> Iterator[tuple[str, ...]]:
    columns = [map(read, cells.tolist()) for _, cells in frame.items()]
    return zip(*columns, strict=True) if columns else iter([()] * len(frame))


def row_keys(frame: pd.DataFrame) -> list[str]:
    """Return a short hash of each row's cells. It starts with a letter, and so stays text."""
    names = [name_key(name) for name in frame.columns]
    rows = (
        sorted(p for p in zip(names, row, strict=True) if p[1]) for row in _tuples(frame, plainly)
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
    contents = list(_tuples(answers.cells[list(shared)], loosely))
    lines = list(zip(numbers, answers.lines.key, contents, strict=True))

    def describe(rows: pd.DataFrame) -> Iterator[tuple[int, str, tuple[str, ...]]]:
        cells = _tuples(rows[list(shared.values())], loosely)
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
