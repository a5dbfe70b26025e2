"""Reading a column of classes."""

from collections.abc import Collection
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from coensemble._tables.labels._gaps import Cells, split_cells
from coensemble._tables.labels._labels import Labels, as_column, natural
from coensemble._tables.labels._spellings import merge_spellings
from coensemble._tables.labels._tags import is_collection, tags_hint
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import fold, listing
from coensemble._utils.typing import Array

_MINUS_ONE = ("-1", "-1.0")
_OPPOSITES = {"1": "0", "yes": "no", "y": "n", "true": "false", "positive": "negative"}


def _find_minus_one(cells: Cells) -> Array:
    """Return which values are scikit-learn's mark of an unlabeled row."""
    # NumPy turns ["a", -1] into text, which is taken for the mark only if most rows have it.
    marks = [
        value == -1
        if isinstance(value, Number)
        else value in _MINUS_ONE and 2 * n > len(cells.index)
        for value, n in zip(cells.values, cells.counts, strict=False)
    ]
    others = [str(value) for value, mark in zip(cells.values, marks, strict=True) if not mark]
    if any(marks) and others in (["1"], ["1.0"]):
        raise InputError(
            "y holds only -1 and 1, which is ambiguous: -1 could be a class or mark the "
            "unlabeled rows. Mark those with NaN or None, or rename the classes to 0 and 1."
        )
    return np.array([*marks, True])


def _has_sets(y: Any) -> bool:
    is_column = isinstance(y, list | pd.Series) or getattr(y, "ndim", 0) == 1
    return (
        is_column
        and getattr(y, "dtype", np.dtype(object)).kind == "O"
        and any(
            is_collection(cell) and (isinstance(cell, set | frozenset) or len(cell) != 1)
            for cell in y
        )
    )


def read_labels(y: Any) -> Labels:
    """Separate the gaps of `y` from its labels, and number the classes.

    The levels of a pandas categorical are never merged, since somebody declared them.
    """
    is_declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    if _has_sets(y):
        raise InputError("y holds sets of tags. Use AutoCoEnsembleTagger for those.")
    cells = split_cells(as_column(y))
    gaps = cells.gaps()
    if not cells.counts[gaps].any():
        gaps = _find_minus_one(cells)
    notes, kept = cells.notes(gaps), ~gaps[:-1]
    rows = np.flatnonzero(~gaps[cells.index])
    index = (np.cumsum(kept) - 1)[cells.index[rows]]
    values = natural(cells.values[kept])
    merged = values if is_declared else merge_spellings(values, cells.counts[:-1][kept], notes)
    classes, code_of_value = np.unique(merged, return_inverse=True)
    notes += tags_hint(classes)
    return Labels(classes, rows, code_of_value[index], values[index], len(cells.index), notes)


def with_classes(classes: Array, more: Collection[Any]) -> Array:
    """Return the sorted `classes`, and those of `more` that are not other spellings of them."""
    known = {fold(str(label)) for label in classes}
    new = [label for label in more if fold(str(label)) not in known]
    return np.unique(natural(np.array([*classes.tolist(), *new], dtype=object)))


def find_positive(positive: Any, classes: Collection[Any]) -> Any:
    """Return the class that `positive` names, however it is spelled, or None."""
    for key in (str, lambda name: fold(str(name)).lower().removesuffix(".0")):
        for name in classes:
            if key(name) == key(positive):
                return name
    return None


def require_positive(positive: Any, classes: Collection[Any]) -> Any:
    if (found := find_positive(positive, classes)) is None:
        raise InputError(
            f"No row is labeled {positive!r}, which is to be the positive class. The labels are "
            f"{listing(classes)}."
        )
    return found


def opposite_of(positive: Any) -> Any:
    """Return what the other rows are called if only the `positive` class has a name."""
    if isinstance(positive, bool | np.bool_):
        return not positive
    if not isinstance(positive, str):
        return type(positive)(positive == 0)
    if (word := _OPPOSITES.get(positive.lower())) is None:
        return f"not {positive}"
    return word.upper() if positive.isupper() else word.title() if positive.istitle() else word


def read_classes(cells: Cells, gaps: Array) -> Array:
    """Return a file's labels as objects of one type, with None for the `gaps`."""
    labels = [None if gap else value for value, gap in zip(cells.values, gaps[:-1], strict=True)]
    kinds = {type(label) for label in labels if label is not None}
    # A workbook or JSON can mix text and numbers; a date or a grade such as 1.5 is a name here.
    fractions = any(isinstance(label, float) and not label.is_integer() for label in labels)
    if fractions or not (kinds <= {int, float} or kinds <= {bool}):
        labels = [None if label is None else str(label) for label in labels]
    return np.array([*labels, None], dtype=object)[cells.index]


def read_truth(y: Any, classes: Collection[Any]) -> tuple[Array, Array]:
    """Return the rows of `y` that can be scored, and their labels as `classes` spells them.

    A test fold may hold a class such as -1 and no gap, so the fitted classes settle what it means.
    """
    cells = split_cells(as_column(y), _MINUS_ONE)
    known = {fold(label): label for label in classes} | {label: label for label in classes}
    names = [known.get(value, known.get(fold(value), value)) for value in cells.values]
    is_class = np.array([*(name in known for name in names), False])
    rows = np.flatnonzero((is_class | ~(cells.is_blank | cells.is_placeholder))[cells.index])
    if len(rows) == 0:
        raise InputError("y has no labeled row to score.")
    return rows, natural(np.array(names, dtype=object)[cells.index[rows]])
