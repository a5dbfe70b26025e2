"""Checking the user's `X` and origins, and matching columns to those of a fitted model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from coensemble._evidence import FOUND, ORIGINS
from coensemble._tables.features import as_frame
from coensemble._tables.labels import as_column
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Table


def check_table(X: Table) -> Table:
    """Return `X` as a frame, an array of any type or a CSR array, with a row and a column."""
    if isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X):
        X = pd.DataFrame(X)
    if hasattr(X, "columns"):
        if 0 in X.shape:
            raise InputError(f"X has {X.shape[0]} rows and {X.shape[1]} columns.")
        return X
    if isinstance(X, list) and np.asarray(X).dtype.kind in "US":
        # NumPy would turn the numbers among the text into text too.
        X = np.array(X, dtype=object)
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    return sparse.csr_array(X) if sparse.issparse(X) else X


def read_origins(origins: Any, labeled: Array) -> Array:
    """Return the origin of the label of each of the `labeled` rows."""
    if origins is None:
        return np.full(len(labeled), FOUND, dtype=object)
    found = pd.Series(as_column(origins)[labeled], dtype=object)
    found = found.where(found.notna() & (found != ""), FOUND)
    for origin in found.unique():
        check_option(origin, "Each of origins", ORIGINS)
    return found.to_numpy()


def _counts_up(names: list[str]) -> bool:
    return names == [str(position) for position in range(len(names))]


def match_columns(X: Table, fitted: list[str], n_features: int, model_name: str) -> Table:
    """Return `X` with the `fitted` names of the columns, unless it has names to be matched by.

    Columns go by position if one side has no names but 0, 1, 2 and so on, and the names differ.
    """
    names = [str(name) for name in getattr(X, "columns", [])]
    is_named = names and not _counts_up(names) and not _counts_up(fitted)
    if is_named or (fitted and set(fitted) <= set(names)):
        return X
    if X.shape[1] != n_features:
        raise InputError(
            f"X has {X.shape[1]} features, but {model_name} is expecting {n_features} features "
            "as input."
        )
    if fitted and (names or not _counts_up(fitted)):
        return as_frame(X).set_axis(fitted, axis=1)
    return X
