"""How a table writes its numbers and dates."""

from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd

from coensemble._engines.transforms import Record
from coensemble._tables.columns import cells as _cells
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import at_most

#: Kinds and spellings are judged on at most this many labeled and as many unlabeled rows.
SAMPLE_ROWS = 5_000
_DECIMAL_DOUBT = (
    "could have a decimal mark or a thousands separator. Name the decimal mark with --decimal "
    "(decimal in Python)."
)
_ORDER_DOUBT = (
    "could have the day or the month first. Say which with --day-first or --month-first "
    "(day_first in Python)."
)

T = TypeVar("T")


class Column(Record):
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


def settle_spelling(
    frame: pd.DataFrame, columns: list[Column], conventions: Conventions, *, must_know: bool
) -> list[Column]:
    """Find each column's decimal mark and date order: from its own cells, else from the others'.

    Where nothing tells, a column keeps what it has; but with `must_know`, doubt is an error.
    """
    marks, orders = {}, {}
    for column in columns:
        cells = frame[column.name]
        if column.kind == "number" and not _cells.is_typed_number(cells):
            sample = cells.iloc[at_most(len(cells), SAMPLE_ROWS, 0)]
            marks[column.name] = _cells.decimal_mark(_cells.read_text(sample))
        elif column.kind == "date" and not _cells.is_typed_date(cells):
            orders[column.name] = _cells.day_order(_cells.read_text(cells))
    decimal = _settle(marks, conventions.decimal, _DECIMAL_DOUBT if must_know else None)
    day_first = _settle(orders, conventions.day_first, _ORDER_DOUBT if must_know else None)
    return [
        replace(
            column,
            decimal=decimal.get(column.name, column.decimal),
            day_first=day_first.get(column.name, column.day_first),
        )
        for column in columns
    ]


def _settle(
    findings: dict[str, tuple[T | None, str | None]], asked: T | None, doubt: str | None
) -> dict[str, T]:
    """`findings` holds what each column's cells show, and a cell that is in doubt otherwise."""
    shown = {name: found for name, (found, _) in findings.items() if found is not None}
    if asked is None and len(set(shown.values())) == 1:
        [asked] = set(shown.values())
    if asked is not None:
        return dict.fromkeys(findings, asked) | shown
    for name, (found, example) in findings.items():
        if doubt and found is None and example is not None:
            raise InputError(f"In the column {name!r}, {example} {doubt}")
    return shown
