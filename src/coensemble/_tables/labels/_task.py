"""What kind of labels a column holds, where nobody has said so."""

from typing import Any

import pandas as pd

from coensemble._tables.columns import Conventions
from coensemble._tables.labels._numbers import why_numeric
from coensemble._tables.labels._tags import is_collection
from coensemble._utils.errors import InputError


def guess_task(cells: Any) -> str:
    """Return "tags" for sets, "regression" for amounts, or else "classification"."""
    labels = pd.Series(list(cells), dtype=object).dropna()
    if any(map(is_collection, labels)):
        return "tags"
    labels = labels.infer_objects()
    try:
        is_numbers = labels.dtype.kind in "iuf" and (
            (labels % 1).any() or why_numeric(labels, (), Conventions())
        )
    except InputError:
        is_numbers = False
    return "regression" if is_numbers else "classification"
