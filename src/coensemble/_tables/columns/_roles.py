"""Columns with a role of their own: groups, times, and a numeric target."""

import numpy as np
import pandas as pd

from coensemble._tables.columns import cells as _cells
from coensemble._tables.columns._conventions import Column, Conventions, settle_spelling
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array


def read_groups(cells: pd.Series) -> Array:
    return np.array([fold(text) for text in _cells.read_text(cells).to_pylist()], dtype=object)


def read_measurements(cells: pd.Series, conventions: Conventions, *, must_know: bool) -> Array:
    """A column of numbers as people type them, with NaN for every cell that is none."""
    column = Column(str(cells.name), "number")
    [column] = settle_spelling(cells.to_frame(), [column], conventions, must_know=must_know)
    return _cells.read_numbers(cells, column.decimal)


def read_times(cells: pd.Series, conventions: Conventions) -> Array:
    """A column of dates or of plain numbers, such as years, in a sortable form."""
    is_date = _cells.is_typed_date(cells) or _cells.share_of_dates(_cells.read_text(cells)) > 0.5
    column = Column(str(cells.name), "date" if is_date else "number")
    [column] = settle_spelling(cells.to_frame(), [column], conventions, must_know=True)
    if is_date:
        times = _cells.read_dates(cells, column.day_first)
    else:
        times = _cells.read_numbers(cells, column.decimal)
    if np.isnan(times).mean() > 0.5:
        raise InputError(f"The time column {column.name!r} must hold dates or numbers.")
    return times
