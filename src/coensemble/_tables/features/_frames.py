"""Any kind of table as a pandas frame."""

import pandas as pd
import pyarrow as pa

from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit
from coensemble._utils.linalg import dense
from coensemble._utils.typing import Table


def as_frame(X: Table) -> pd.DataFrame:
    """Return `X` as a pandas frame with distinct text names; those of an array count up."""
    check_limit(X.shape[1], MAX_COLUMNS, "columns")
    if not isinstance(X, pd.DataFrame):
        X = pa.table(X).to_pandas() if hasattr(X, "columns") else pd.DataFrame(dense(X), copy=False)
    if not all(type(name) is str for name in X.columns.tolist()):
        X = X.set_axis(pd.Index([str(name) for name in X.columns], dtype=object), axis=1)
    if X.columns.has_duplicates:
        raise InputError(f"Two columns are called {X.columns[X.columns.duplicated()][0]!r}.")
    return X.infer_objects()
