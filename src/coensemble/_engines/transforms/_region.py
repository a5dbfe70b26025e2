"""Keeping a model from being sure of rows that are far outside its training data."""

import numpy as np
from scipy import sparse

from coensemble._engines.transforms._base import Transform
from coensemble._utils.linalg import by_blocks, dense, squared_distances, squared_norms
from coensemble._utils.typing import Array, Matrix


def _distances(X: Matrix, center: Array) -> Array:
    if sparse.issparse(X):
        return np.sqrt(squared_distances(X, center[None]).ravel())
    squared = by_blocks(lambda rows: squared_norms(rows - center), X, X.shape[1])
    if (has_gaps := np.isnan(squared)).any():
        squared[has_gaps] = np.nansum((X[has_gaps] - center) ** 2, axis=1)
    return np.sqrt(squared)


class Region(Transform):
    """Trust in a row: 1 inside a ball, falling with the square of the distance outside it."""

    center: Array
    radius: float

    def __call__(self, X: Matrix) -> Array:
        return np.clip(_distances(X, self.center) / self.radius, 1, 1e3) ** -2


def fit_region(X: Matrix, n_labeled: int) -> Region:
    """A ball three times as wide as the first `n_labeled` rows, or as the bulk of all rows."""
    labeled = X[:n_labeled]
    if sparse.issparse(X):
        low, high = dense(labeled.min(axis=0)).ravel(), dense(labeled.max(axis=0)).ravel()
    else:
        low, high = np.fmin.reduce(labeled), np.fmax.reduce(labeled)
    center = np.nan_to_num(low / 2 + high / 2)
    distances = _distances(X, center)
    return Region(center, float(3 * max(distances[:n_labeled].max(), np.median(distances))) or 1.0)


def hedge(proba: Array, trust: Array) -> Array:
    """Move each row towards equal odds as far as it is not trusted, in place."""
    far = trust < 1
    proba[far] = trust[far, None] * proba[far] + (1 - trust[far, None]) / proba.shape[1]
    return proba
