"""A label column, before and after it is read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array


@dataclass(frozen=True, eq=False)
class Labels:
    """A label column, taken apart.

    `classes[codes[i]]` is the class of row `rows[i]`, and `given[i]` is how it was spelled. A
    column of numbers has no classes, and its `codes` are those numbers. For tags, they are
    a matrix with a column for each of the `classes`.
    """

    classes: Array
    rows: Array
    codes: Array
    given: Array
    n_rows: int
    notes: list[str]


def as_column(y: Any) -> Array:
    """Return `y` as a one-dimensional array in which gaps have not made floats of integers."""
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


def natural(values: Array) -> Array:
    """Return Python objects in the NumPy type that they all fit; text stays as objects."""
    if values.dtype != object:
        return values
    is_text = [isinstance(value, str) for value in values]
    if all(is_text):
        return values
    if any(is_text):
        text, other = values[is_text.index(True)], values[is_text.index(False)]
        raise InputError(f"y mixes text ({text!r}) and other labels ({other!r}); use one type.")
    return np.array(values.tolist())
