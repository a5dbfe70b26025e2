"""Columns with a role of their own: groups, times, and a numeric target."""

import numpy as np
import pandas as pd

from coensemble._tables.columns import cells as _cells
from coensemble._tables.columns import dates
from coensemble._tables.columns._conventions import (
    Column,
    Conventions,
    describe_cells,
    settle_spelling,
)
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array


def read_groups(cells: pd.Series) -> Array:
    return np.array([fold(text) for text in _cells.read_text(cells).to_pylist()], dtype=object)


def _read(cells: pd.Series, kind: str, conventions: Conventions, *, must_know: bool) -> Array:
    column = describe_cells(Column(str(cells.name), kind), cells)
    frame = cells.to_frame(column.name)
    return settle_spelling(frame, [column], conventions, must_know=must_know)[0].numbers(cells)


def read_measurements(cells: pd.Series, conventions: Conventions, *, must_know: bool) -> Array:
    """Return a column of numbers as people type them, with NaN for every cell that is none."""
    return _read(cells, "number", conventions, must_know=must_know)


def read_times(cells: pd.Series, conventions: Conventions) -> Array:
    """Return a column of dates or of plain numbers, such as years, as numbers that sort alike."""
    is_date = dates.is_typed_date(cells) or dates.share_of_dates(_cells.read_text(cells)) > 0.5
    times = _read(cells, "date" if is_date else "number", conventions, must_know=True)
    if np.isnan(times).mean() > 0.5:
        raise InputError(f"The time column {cells.name!r} must hold dates or numbers.")
    return times
