"""The column of labels in a file."""

from typing import Any

import numpy as np
import pandas as pd

from coensemble._spelling import MISSING_TEXT, fold
from coensemble._typing import Array

# In a label column, these are gaps as well. "NA" can be North America, and is weighed apart.
_GAPS = MISSING_TEXT | {"-", "--", "\u2013", "\u2014", ".", "n.a."}


def read_target(cells: pd.Series, no_label: list[str], classes: Array | None = None) -> Array:
    """The labels as objects of one type, with None for the gaps.

    If a model's `classes` are known, they settle whether "NA" is one.
    """
    index, values = pd.factorize(cells.astype(object))
    keys = np.array([fold(str(value)) for value in values], dtype=object)
    is_gap = np.isin(keys, [*_GAPS, *map(fold, no_label)])
    is_na = keys == "na"
    if classes is not None:
        is_gap |= is_na & ("na" not in {fold(label) for label in classes})
    elif not (is_gap.any() or (index < 0).any()) or np.append(is_na, False)[index].mean() > 0.5:
        is_gap |= is_na
    labels: list[Any] = [None if gap else value for value, gap in zip(values, is_gap, strict=True)]
    kinds = {type(label) for label in labels if label is not None}
    # A workbook or JSON can mix text and numbers; a date or a grade such as 1.5 is a name here.
    fractions = any(isinstance(label, float) and not label.is_integer() for label in labels)
    if fractions or not (kinds <= {int, float} or kinds <= {bool}):
        labels = [None if label is None else str(label) for label in labels]
    return np.array([*labels, None], dtype=object)[index]
