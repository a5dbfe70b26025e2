"""How a table writes its numbers and dates."""

from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd

from coensemble._engines.transforms import Record
from coensemble._tables.columns import cells as _cells
from coensemble._tables.columns import dates
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array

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
    #: Whether 1.2k is 1,200.
    multiples: bool = False
    #: The start of the hundred years in which years of two digits lie.
    first_year: int | None = None
    #: The length of a column's lists of numbers.
    length: int = 0
    #: The folder that the paths of a column of pictures start from.
    folder: str = ""

    def numbers(self, cells: pd.Series) -> Array:
        """Return the cells of a number or date column as numbers; dates as days since 1970."""
        if self.kind == "date":
            return dates.read_dates(cells, self.day_first, self.first_year)
        return _cells.read_numbers(cells, self.decimal, self.multiples)


@dataclass(frozen=True)
class Conventions:
    """How a table writes numbers and dates, None where the cells are to tell, and its `folder`."""

    decimal: str | None = None
    day_first: bool | None = None
    folder: str = ""


def describe_cells(column: Column, sample: pd.Series) -> Column:
    """Return `column` with what its cells show about suffixes, centuries and lengths."""
    if column.kind == "number":
        units = (
            set() if _cells.is_typed_number(sample) else _cells.find_units(_cells.read_text(sample))
        )
        return replace(column, multiples=_cells.are_multiples(units))
    if column.kind == "date":
        return replace(column, first_year=dates.find_first_year(sample))
    return (
        replace(column, length=_cells.vector_length(sample)) if column.kind == "vector" else column
    )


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
            sample = sample[~_cells.is_typed_fraction(sample)]
            marks[column.name] = _cells.decimal_mark(_cells.read_text(sample))
        elif column.kind == "date" and not dates.is_typed_date(cells):
            orders[column.name] = dates.day_order(_cells.read_text(cells))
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
