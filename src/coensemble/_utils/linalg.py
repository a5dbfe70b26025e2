"""Array helpers that treat dense and sparse matrices alike."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._utils.typing import Array, Matrix

# Blocks of this many numbers stay in the processor's cache and bound temporary memory.
BLOCK_CELLS = 1 << 19


def dense(X: Matrix) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def squared_norms(X: Matrix) -> Array:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def squared_distances(A: Matrix, B: Matrix, B_norms: Array | None = None) -> Array:
    """Squared Euclidean distance from each row of `A` to each row of `B`."""
    result = dense((-2 * A) @ B.T)
    result += squared_norms(A)[:, None]
    result += squared_norms(B) if B_norms is None else B_norms
    return np.maximum(result, 0, out=result)


def blocks(n_rows: int, width: int) -> list[slice]:
    """Cut `n_rows` into slices whose intermediate results of `width` columns stay small."""
    step = max(64, BLOCK_CELLS // max(width, 1))
    return [slice(start, start + step) for start in range(0, max(n_rows, 1), step)]


def by_blocks(function: Callable[[Any], Array], X: Matrix, width: int) -> Array:
    return np.concatenate([function(X[rows]) for rows in blocks(X.shape[0], width)])


def total(arrays: Iterable[Array]) -> Array:
    """The sum of at least one array, without holding them all."""
    return reduce(np.add, arrays)


def softmax(scores: Array) -> Array:
    result = np.exp(scores - scores.max(axis=-1, keepdims=True))
    result /= result.sum(axis=-1, keepdims=True)
    return result


def margins(scores: Array) -> Array:
    """The lead of each row's largest score over its next."""
    top = np.partition(scores, -2, axis=1)
    return top[:, -1] - top[:, -2]


def one_hot(y: Array, n_classes: int, weight: Array | float = 1.0) -> Array:
    result = np.zeros((len(y), n_classes))
    result[np.arange(len(y)), y] = weight
    return result


def at_most(n_rows: int, limit: int, seed: int) -> Array:
    """Sorted indices of all `n_rows` rows, or of a random `limit` of them."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))


def flag_columns(X: Array) -> Array:
    """Which columns have at most two values."""
    return ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)


def inverse(sizes: Array) -> Array:
    """One over each size, but 0 for those that are about 0."""
    return 1 / np.where(sizes > 1e-12, sizes, np.inf)


def stack_rows(*parts: Matrix) -> Matrix:
    """Return the rows of matrices that are all dense or all sparse, one after another."""
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
