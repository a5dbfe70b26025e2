"""Keeping a model from being sure of rows that are far outside its training data."""

import numpy as np
from scipy import sparse

from coensemble._linalg import dense, squared_distances
from coensemble._typing import Array, Matrix
from coensemble.forms._base import Form


def _distances(X: Matrix, center: Array) -> Array:
    if sparse.issparse(X):
        return np.sqrt(squared_distances(X, center[None]).ravel())
    return np.linalg.norm(X - center, axis=1)


class Region(Form):
    """Trust in a row: 1 inside a ball, falling with the square of the distance outside it."""

    center: Array
    radius: float

    def __call__(self, X: Matrix) -> Array:
        return np.clip(_distances(X, self.center) / self.radius, 1, 1e3) ** -2


def fit_region(X: Matrix, n_labeled: int) -> Region:
    """A ball three times as wide as the first `n_labeled` rows, or as the bulk of all rows."""
    center = (dense(X[:n_labeled].min(axis=0)) + dense(X[:n_labeled].max(axis=0))).ravel() / 2
    distances = _distances(X, center)
    return Region(center, float(3 * max(distances[:n_labeled].max(), np.median(distances))) or 1.0)


def hedge(proba: Array, trust: Array) -> Array:
    """Move each row towards equal odds as far as it is not trusted; its ranking stays."""
    return trust[:, None] * proba + (1 - trust[:, None]) / proba.shape[1]
