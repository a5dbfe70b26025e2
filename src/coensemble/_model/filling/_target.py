"""The column of labels in a file."""

from typing import Any

import numpy as np
import pandas as pd

from coensemble._tables.columns import FEW_LEVELS, Conventions, read_measurements
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import MISSING_TEXT, fold
from coensemble._utils.typing import Array

# In a label column, these are gaps as well. "NA" can be North America, and is weighed apart.
_GAPS = MISSING_TEXT | {"-", "--", "\u2013", "\u2014", ".", "n.a."}


def sort_cells(cells: pd.Series, no_label: list[str]) -> tuple[Array, Array, Array, Array]:
    """Each cell's place among the distinct values, those values, and which are gaps or "NA".

    The two masks have one more entry, for the place -1 of cells that hold nothing.
    """
    index, values = pd.factorize(cells.astype(object))
    keys = np.array([*(fold(str(value)) for value in values), ""], dtype=object)
    return index, values, np.isin(keys, [*_GAPS, *map(fold, no_label)]), keys == "na"


def read_target(cells: pd.Series, no_label: list[str], classes: Array | None = None) -> Array:
    """The labels as objects of one type, with None for the gaps.

    If a model's `classes` are known, they settle whether "NA" is one.
    """
    index, values, is_gap, is_na = sort_cells(cells, no_label)
    if classes is not None:
        is_gap |= is_na & ("na" not in {fold(label) for label in classes})
    elif not is_gap[index].any() or is_na[index].mean() > 0.5:
        is_gap |= is_na
    labels: list[Any] = [None if gap else v for v, gap in zip(values, is_gap[:-1], strict=True)]
    kinds = {type(label) for label in labels if label is not None}
    # A workbook or JSON can mix text and numbers; a date or a grade such as 1.5 is a name here.
    fractions = any(isinstance(label, float) and not label.is_integer() for label in labels)
    if fractions or not (kinds <= {int, float} or kinds <= {bool}):
        labels = [None if label is None else str(label) for label in labels]
    return np.array([*labels, None], dtype=object)[index]


def _typed_numbers(
    cells: pd.Series, no_label: list[str], conventions: Conventions, *, must_know: bool
) -> tuple[pd.Series, Array]:
    """The cells that are no gaps, indexed by position, and their numbers; NaN if they are none."""
    index, _, is_gap, is_na = sort_cells(cells, no_label)
    filled = cells.reset_index(drop=True)[~(is_gap | is_na)[index]]
    numbers = read_measurements(filled, conventions, must_know=must_know)
    # Words such as "yes" stand for numbers in a feature, but not in a target.
    return filled, np.where(filled.astype(str).str.contains("[0-9]"), numbers, np.nan)


def read_numeric_target(cells: pd.Series, no_label: list[str], conventions: Conventions) -> Array:
    """The labels as numbers, with NaN for the gaps."""
    filled, numbers = _typed_numbers(cells, no_label, conventions, must_know=True)
    if np.isnan(numbers).any():
        raise InputError(
            f"The column {cells.name!r} is read as numbers, but holds "
            f"{str(filled.iloc[np.isnan(numbers).argmax()])!r}. Correct that cell, name it with "
            "--no-label, or use --task classification."
        )
    result = np.full(len(cells), np.nan)
    result[filled.index] = numbers
    return result


def why_numeric(cells: pd.Series, no_label: list[str], conventions: Conventions) -> str | None:
    """What shows that the labels are amounts and not names of classes, if anything does."""
    filled, numbers = _typed_numbers(cells, no_label, conventions, must_know=False)
    is_number = ~np.isnan(numbers)
    if is_number.sum() <= 0.9 * len(numbers) or filled.astype(str).str.match(r"\s*0\d+\s*$").any():
        return None
    values, counts = np.unique(numbers[is_number], return_counts=True)
    rarely_repeat = len(values) >= 5 and len(values) > 0.7 * counts.sum()
    if (values % 1).any():
        return "it has fractions" if len(values) > FEW_LEVELS or rarely_repeat else None
    extent = values[-1] - values[0] + 1
    if extent > 3 * len(values):
        is_varied = len(values) > FEW_LEVELS and (counts == 1).mean() > 0.3
        return "its values are scattered" if rarely_repeat or is_varied else None
    if len(values) <= FEW_LEVELS:
        return None
    # The sizes of numbered classes jump about; those of a count's values rise and fall.
    histogram = np.bincount((values - values[0]).astype(int), counts)
    histogram -= histogram.mean()
    is_smooth = histogram[1:] @ histogram[:-1] > 0.5 * histogram @ histogram
    return "its values are spread like a count" if is_smooth else None
