"""The compiled loop behind `Trees`, apart so that numba loads only when trees predict."""

from numba import njit

from coensemble._typing import Array

# Rows per pass over the trees: few enough that they and one tree stay in the cache.
_BLOCK = 512


@njit(cache=True, nogil=True)
def add_leaves(
    X: Array,
    roots: Array,
    feature: Array,
    threshold: Array,
    children: Array,
    columns: Array,
    values: Array,
    result: Array,
) -> None:
    for start in range(0, len(X), _BLOCK):
        for root in roots:
            for row in range(start, min(start + _BLOCK, len(X))):
                node = root
                while feature[node] >= 0:
                    node = children[node, int(X[row, feature[node]] > threshold[node])]
                for i in range(children[node, 0], children[node, 1]):
                    result[row, columns[i]] += values[i]
