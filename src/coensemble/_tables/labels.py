"""Reading `y`: which rows have a label, and which labels are the same class."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from coensemble._utils.errors import InputError
from coensemble._utils.spelling import MISSING_TEXT, case_matters, fold
from coensemble._utils.typing import Array

# These can be classes (North America; the lowest grade), unless most rows have them.
_DOUBTFUL_TEXT = ("na", "-1", "-1.0")


@dataclass(frozen=True, eq=False)
class Labels:
    """A label column, taken apart.

    `classes[codes[i]]` is the class of row `rows[i]`, and `given[i]` is how it was spelled. A
    column of numbers has no classes, and its `codes` are those numbers.
    """

    classes: Array
    rows: Array
    codes: Array
    given: Array
    n_rows: int
    notes: list[str]


def as_column(y: Any) -> Array:
    """`y` as a one-dimensional array in which gaps have not turned integers into floats."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(getattr(y, "dtype", None), np.dtype):
        y = np.asarray(y)
    elif hasattr(y, "to_list") or isinstance(y, list | tuple | pd.api.extensions.ExtensionArray):
        y = np.array(list(y), dtype=object)
    else:
        y = np.asarray(y)
    if y.ndim != 1:
        from sklearn.utils import column_or_1d

        y = column_or_1d(y, warn=True)
    return y


def _natural(values: Array) -> Array:
    """Python objects in the NumPy type that they all fit; text stays as objects."""
    if values.dtype != object:
        return values
    is_text = [isinstance(value, str) for value in values]
    if all(is_text):
        return values
    if any(is_text):
        text, other = values[is_text.index(True)], values[is_text.index(False)]
        raise InputError(f"y mixes text ({text!r}) and other labels ({other!r}); use one type.")
    return np.array(values.tolist())


def _find_gaps(values: Array, counts: Array, n_missing: int, notes: list[str]) -> Array:
    """Which of the distinct `values` stand for a missing label."""
    text = [value.strip().lower() if isinstance(value, str) else None for value in values]
    gaps = np.array([spelling in MISSING_TEXT for spelling in text], dtype=bool)
    has_gaps = n_missing > 0 or gaps.any()
    marker = np.array([isinstance(v, Number) and v == -1 for v in values], dtype=bool)
    for i, spelling in enumerate(text):
        if spelling in _DOUBTFUL_TEXT and 2 * counts[i] > counts.sum() + n_missing:
            # NumPy turns ["a", -1] into text, and R writes a gap as NA.
            marker[i] = True
            gaps[i] = spelling == "na"
    if not has_gaps:
        gaps |= marker
        if marker.any() and [str(v) for v in values[~gaps]] in (["1"], ["1.0"]):
            raise InputError(
                "y holds only -1 and 1, which is ambiguous: -1 could be a class or mark the "
                "unlabeled rows. Mark those with NaN or None, or rename the classes to 0 and 1."
            )
    notes += [
        f"The label {values[i]!s} was read as no label ({counts[i]:,} rows)."
        for i in np.flatnonzero(gaps)
        if text[i]
    ]
    return gaps


def _merge_spellings(values: Array, counts: Array, notes: list[str]) -> Array:
    """Replace each of the distinct `values` by the commonest spelling of its class."""
    if values.dtype.kind not in "OU":
        return values
    groups = defaultdict(list)
    keep_case = case_matters(values)
    for i, value in enumerate(values):
        groups[fold(value, keep_case=keep_case)].append(i)
    merged = values.copy()
    for group in (group for group in groups.values() if len(group) > 1):
        best = min(
            group, key=lambda i: (values[i] != str(values[i]).strip(), -counts[i], values[i])
        )
        merged[group] = values[best]
        spellings = ", ".join(sorted(repr(str(value)) for value in values[group]))
        notes.append(f"The labels {spellings} were read as one class, {str(values[best])!r}.")
    return merged


def read_labels(y: Any) -> Labels:
    """Separate the gaps of `y` from its labels, and number the classes.

    The levels of a pandas categorical are never merged, since somebody declared them.
    """
    declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    y = as_column(y)
    index, values = pd.factorize(y)
    counts = np.bincount(index[index >= 0], minlength=len(values))
    notes: list[str] = []
    kept = ~_find_gaps(values, counts, int((index < 0).sum()), notes)
    rows = np.flatnonzero(np.append(kept, False)[index])
    index = (np.cumsum(kept) - 1)[index[rows]]
    values = _natural(values[kept])
    merged = values if declared else _merge_spellings(values, counts[kept], notes)
    classes, code_of_value = np.unique(merged, return_inverse=True)
    return Labels(classes, rows, code_of_value[index], values[index], len(y), notes)


def read_values(y: Any) -> Labels:
    """Separate the gaps of a numeric `y` from its numbers, of which -1 is one."""
    y = as_column(y)
    if y.dtype.kind == "c":
        raise InputError("Complex data not supported.")
    rows = np.flatnonzero(pd.notna(y))
    if y.dtype.kind in "OUS":
        rows = rows[[str(cell).strip().lower() not in MISSING_TEXT for cell in y[rows]]]
    values = pd.to_numeric(pd.Series(y[rows]), errors="coerce").to_numpy(np.float64)
    if y.dtype.kind in "mM" or not np.isfinite(values).all():
        found = y[rows][np.isfinite(values).argmin()]
        raise InputError(f"A regressor needs finite numbers, but y holds {str(found)!r}.")
    if len(rows) == 0:
        raise InputError("No row has a label. Fill in the numbers of a few rows.")
    return Labels(np.zeros(0), rows, values, values, len(y), [])


def read_truth(y: Any, classes: Collection[Any]) -> tuple[Array, Array]:
    """The rows of `y` that can be scored against `classes`, and their labels in that spelling.

    A test fold may hold a class -1 and no gap, so here the fitted classes settle what -1 means.
    """
    index, values = pd.factorize(as_column(y))
    known = {fold(label): label for label in classes} | {label: label for label in classes}
    names = [known.get(value, known.get(fold(value), value)) for value in values]
    gaps = {*MISSING_TEXT, *_DOUBTFUL_TEXT}
    kept = [name in known or str(name).strip().lower() not in gaps for name in names]
    rows = np.flatnonzero(np.array([*kept, False])[index])
    if len(rows) == 0:
        raise InputError("y has no labeled row to score.")
    return rows, _natural(np.array(names, dtype=object)[index[rows]])
