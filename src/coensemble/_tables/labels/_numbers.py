"""Reading a column of numbers, and telling amounts from numbered classes."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from coensemble._tables.columns import FEW_LEVELS, Conventions, read_measurements
from coensemble._tables.labels._gaps import split_cells
from coensemble._tables.labels._labels import Labels, as_column
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array

_CODE_NAME = re.compile(r"(?i)(^|[\W_])(code|id|account|acct|zip|postcode|sku)$")


def _parse(
    column: pd.Series, no_label: Collection[str], conventions: Conventions, *, must_know: bool
) -> tuple[pd.Series, Array]:
    """Return the cells that are no gaps, indexed by position, and their numbers or NaN."""
    cells = split_cells(column, no_label)
    filled = column.reset_index(drop=True)[~(cells.is_blank | cells.is_placeholder)[cells.index]]
    numbers = read_measurements(filled, conventions, must_know=must_know)
    if filled.dtype.kind in "biuf":
        return filled, numbers
    # Words such as "yes" stand for numbers in a feature, but not in a target.
    return filled, np.where(filled.astype(str).str.contains("[0-9]"), numbers, np.nan)


def read_amounts(column: pd.Series, no_label: Collection[str], conventions: Conventions) -> Array:
    """Return the labels as numbers, with NaN for the gaps."""
    filled, numbers = _parse(column, no_label, conventions, must_know=True)
    if np.isnan(numbers).any() or column.dtype.kind in "mM":
        raise InputError(
            f"A regression needs finite numbers, but the column {column.name!r} holds "
            f"{str(filled.iloc[np.isnan(numbers).argmax()])!r}. Correct that cell, name it with "
            "--no-label, or use --task classification (in Python, a classifier)."
        )
    result = np.full(len(column), np.nan)
    result[filled.index] = numbers
    return result


def read_values(y: Any) -> Labels:
    """Separate the gaps of a numeric `y` from its numbers, of which -1 is one."""
    y = as_column(y)
    if y.dtype.kind == "c":
        raise InputError("Complex data not supported.")
    numbers = read_amounts(pd.Series(y, name="y").infer_objects(), (), Conventions())
    rows = np.flatnonzero(~np.isnan(numbers))
    if len(rows) == 0:
        raise InputError("No row has a label. Fill in the numbers of a few rows.")
    return Labels(np.zeros(0), rows, numbers[rows], numbers[rows], len(y), [])


def why_numeric(
    column: pd.Series, no_label: Collection[str], conventions: Conventions
) -> str | None:
    """Return what shows that the labels are amounts, or None if they are names of classes.

    Whole numbers that could well be either, such as the codes of accounts, are an error.
    """
    filled, numbers = _parse(column, no_label, conventions, must_know=False)
    is_number = ~np.isnan(numbers)
    if is_number.sum() <= 0.9 * len(numbers) or filled.astype(str).str.match(r"\s*0\d+\s*$").any():
        return None
    values, counts = np.unique(numbers[is_number], return_counts=True)
    rarely_repeat = len(values) >= 5 and len(values) > 0.7 * counts.sum()
    if (values % 1).any():
        return "it has fractions" if len(values) > FEW_LEVELS or rarely_repeat else None
    if values[-1] - values[0] + 1 > 3 * len(values):
        is_varied = len(values) > FEW_LEVELS and (counts == 1).mean() > 0.3
        reason = "its values are scattered" if rarely_repeat or is_varied else None
        is_one_length = values[0] >= 100 and len(str(int(values[0]))) == len(str(int(values[-1])))
        may_be_codes = is_one_length and (counts == 1).sum() < 0.3 * counts.sum()
    else:
        is_count = len(values) > FEW_LEVELS and _rises_and_falls(values, counts)
        reason, may_be_codes = "its values are spread like a count" if is_count else None, False
    if reason and (may_be_codes or _CODE_NAME.search(str(column.name))):
        raise InputError(
            f"The labels of {column.name!r}, such as {values[counts.argmax()]:.0f}, could be codes "
            "or amounts. Add --task classification for codes, or --task regression for amounts."
        )
    return reason


def _rises_and_falls(values: Array, counts: Array) -> bool:
    """Whether the histogram is smooth, as that of a count is; sizes of classes jump about."""
    histogram = np.bincount((values - values[0]).astype(int), counts)
    histogram -= histogram.mean()
    return bool(histogram[1:] @ histogram[:-1] > 0.5 * histogram @ histogram)
