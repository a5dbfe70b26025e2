"""Turning a labeled data set into a semi-supervised one, for experiments."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from coensemble._tables.labels import as_column
from coensemble._utils.typing import Array


def hide_labels(
    y: Any, keep: float = 0.1, *, per_class: int | None = None, random_state: int | None = None
) -> Array:
    """Return a copy of `y` in which all but a random few labels are None.

    The rows are shuffled with `numpy.random.default_rng(random_state)`, and the first ones keep
    their label. Like a person labelling at random, this can miss a rare class.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The true labels.
    keep : float, default=0.1
        The share of rows that keep their label.
    per_class : int, default=None
        If given, this many rows of each class keep their label instead.
    random_state : int or None, default=None
        Seeds the shuffle.

    Examples
    --------
    >>> hide_labels(["a", "a", "a", "b", "b", "b"], per_class=1, random_state=0).tolist()
    [None, None, 'a', 'b', None, None]
    """
    y = as_column(y).astype(object)
    order = np.random.default_rng(random_state).permutation(len(y))
    if per_class is None:
        check_scalar(keep, "keep", Real, min_val=0, max_val=1)
        hidden = order[round(keep * len(y)) :]
    else:
        check_scalar(per_class, "per_class", Integral, min_val=1)
        shuffled = pd.Series(y[order])
        hidden = order[shuffled.groupby(shuffled).cumcount().to_numpy() >= per_class]
    y[hidden] = None
    return y
