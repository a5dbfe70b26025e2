"""Exact nearest neighbours whose ties always go to the earlier row.

scikit-learn's search breaks ties differently from one batch size to the next. On tables of
categories, where ties are the rule, a row's prediction would then depend on its batch.
"""

import numpy as np
from scipy import sparse

from coensemble._utils.compile import kernel
from coensemble._utils.linalg import blocks, dense, squared_norms
from coensemble._utils.typing import Array, Matrix

# Rows compared at once, so that a block of products stays in the cache.
_TILE = 2048


@kernel
def _keep_smallest(products: Array, norms: Array, first: int, index: Array, value: Array) -> None:
    """Merge `products + norms`, whose columns count from `first`, into the sorted `value`."""
    last = index.shape[1] - 1
    for row in range(products.shape[0]):
        worst = value[row, last]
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
                    index[row, slot] = first + start + i
                    worst = value[row, last]


def snap(X: Matrix) -> Matrix:
    """Round to a binary grid, on which products are exact and so ties are exact too."""
    if sparse.issparse(X):
        return X.astype(np.float64)
    return np.round(X.astype(np.float64) * 2.0**16) / 2.0**16


class Index:
    """Rows, laid out for searching."""

    def __init__(self, rows: Matrix):
        rows = rows * 1.0
        self._norms, self._tiles = squared_norms(rows), {}
        for first in range(0, rows.shape[0], _TILE):
            tile = -2 * rows[first : first + _TILE].T
            self._tiles[first] = tile.tocsr() if sparse.issparse(tile) else tile

    def search(self, queries: Matrix, k: int) -> tuple[Array, Array]:
        """Indices and squared distances of the `k` rows nearest to each query, nearest first."""
        queries, n_queries = queries * 1.0, queries.shape[0]
        index = np.zeros((n_queries, min(k, len(self._norms))), dtype=np.int64)
        value = np.full(index.shape, np.inf, dtype=self._norms.dtype)
        for first, tile in self._tiles.items():
            norms = self._norms[first : first + _TILE]
            for block in blocks(n_queries, 2 * len(norms)):
                products = dense(queries[block] @ tile)
                _keep_smallest(products, norms, first, index[block], value[block])
        return index, np.maximum(value + squared_norms(queries)[:, None], 0, dtype=np.float64)


def nearest(queries: Matrix, rows: Matrix, k: int) -> tuple[Array, Array]:
    return Index(rows).search(queries, k)


def local_weights(squared: Array, decay: float) -> Array:
    """Gaussian weights whose width is each row's distance to its farthest neighbour."""
    return np.exp(-decay * squared / np.maximum(squared[:, -1:], 1e-12))
