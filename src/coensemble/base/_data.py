"""The validated training data."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from coensemble._utils.typing import Array, Table


def take(X: Table, rows: Array) -> Table:
    """Return some rows of an array, sparse matrix or frame, in the same kind of container."""
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Validated training data, split into labeled and unlabeled rows.

    `labeled` and `unlabeled` index the rows of `X`. `y` holds the classes of the labeled rows
    as `0 .. len(classes) - 1`, or their numbers if there are no `classes`. Rows with a weight of
    zero are in neither list, and nor are unlabeled rows so far from all others that they would
    only distort a model. `edges` joins the rows of `X`, if the user gave a graph.
    """

    X: Table
    labeled: Array
    unlabeled: Array
    y: Array
    classes: Array
    sample_weight: Array | None
    edges: sparse.csr_array | None = None

    @property
    def rows(self) -> Array:
        """Return the labeled rows, then the unlabeled ones."""
        return np.concatenate([self.labeled, self.unlabeled])

    def given_weight(self, rows: Array) -> Array | None:
        """Return the weights to pass on to a base learner, which may not take any."""
        return None if self.sample_weight is None else self.sample_weight[rows]

    def weight(self, rows: Array) -> Array:
        return np.ones(len(rows)) if self.sample_weight is None else self.sample_weight[rows]
