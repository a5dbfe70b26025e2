"""Exact nearest neighbours whose ties always go to the earlier row.

scikit-learn's search breaks ties differently from one batch size to the next. On tables of
categories, where ties are the rule, a row's prediction would then depend on its batch.
"""

import numpy as np
from numba import njit
from scipy import sparse

from coensemble._linalg import blocks, dense, squared_norms
from coensemble._typing import Array, Matrix


@njit(cache=True, nogil=True)
def _keep_smallest(products: Array, norms: Array, index: Array, value: Array) -> None:
    """Fill each row of `index` and `value` with the smallest of `products + norms`, sorted."""
    last = index.shape[1] - 1
    for row in range(products.shape[0]):
        worst = products.dtype.type(np.inf)
        for start in range(0, products.shape[1], 64):
            part, part_norms = products[row, start : start + 64], norms[start : start + 64]
            # Counting has no branch, so it vectorises; most stretches hold nothing nearer.
            nearer = 0
            for i in range(len(part)):
                nearer += part[i] + part_norms[i] < worst
            for i in range(len(part) if nearer else 0):
                candidate = part[i] + part_norms[i]
                if candidate < worst:
                    slot = last
                    while slot > 0 and value[row, slot - 1] > candidate:
                        value[row, slot] = value[row, slot - 1]
                        index[row, slot] = index[row, slot - 1]
                        slot -= 1
                    value[row, slot] = candidate
                    index[row, slot] = start + i
                    worst = value[row, last]


def snap(X: Matrix) -> Matrix:
    """Round to a binary grid, on which products are exact and so ties are exact too."""
    if sparse.issparse(X):
        return X.astype(np.float64)
    return np.round(X.astype(np.float64) * 2.0**16) / 2.0**16


def nearest(queries: Matrix, rows: Matrix, k: int) -> tuple[Array, Array]:
    """Indices and squared distances of the `k` rows nearest to each query, nearest first."""
    n_queries, n_rows = queries.shape[0], rows.shape[0]
    index = np.zeros((n_queries, min(k, n_rows)), dtype=np.int64)
    queries, rows = queries * 1.0, rows * 1.0
    value = np.full(index.shape, np.inf, dtype=rows.dtype)
    norms, transposed = squared_norms(rows), -2 * rows.T
    if sparse.issparse(rows):
        transposed = transposed.tocsr()
    for block in blocks(n_queries, n_rows):
        _keep_smallest(dense(queries[block] @ transposed), norms, index[block], value[block])
    return index, np.maximum(value + squared_norms(queries)[:, None], 0, dtype=np.float64)


def local_weights(squared: Array, decay: float) -> Array:
    """Gaussian weights whose width is each row's distance to its farthest neighbour."""
    return np.exp(-decay * squared / np.maximum(squared[:, -1:], 1e-12))
